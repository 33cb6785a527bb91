// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "netlink.h"

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "error.h"

namespace swroce {
namespace {

int checked(int result) {
    if (result < 0) throw Error(std::string("netlink: ") + nl_geterror(result));
    return result;
}

// libnl's own receive loop would lose both the errno and the extended ACK.
void check_verdict(const nlmsghdr* message) {
    int code = 0;
    if (nlmsg_datalen(message) >= static_cast<int>(sizeof code))
        std::memcpy(&code, nlmsg_data(message), sizeof code);
    if (code >= 0) return;

    std::string reason;
    if (message->nlmsg_flags & NLM_F_ACK_TLVS) {
        const int before = message->nlmsg_type == NLMSG_DONE ? sizeof code : sizeof(nlmsgerr);
        reason = Attributes(message, before).text(NLMSGERR_ATTR_MSG);
    }
    throw Error(reason.empty() ? std::strerror(-code) : reason, -code);
}

}  // namespace

Attributes::Attributes(const nlmsghdr* message, int header_size) {
    collect(nlmsg_attrdata(message, header_size), nlmsg_attrlen(message, header_size));
}

Attributes::Attributes(const nlattr* nest) {
    if (nest) collect(static_cast<const nlattr*>(nla_data(nest)), nla_len(nest));
}

void Attributes::collect(const nlattr* first, int size) {
    for (const nlattr* next = first; nla_ok(next, size); next = nla_next(next, &size))
        all_.push_back(next);
}

const nlattr* Attributes::find(int type) const {
    for (const nlattr* attribute : all_)
        if (nla_type(attribute) == type) return attribute;
    return nullptr;
}

std::optional<uint64_t> Attributes::number(int type) const {
    return number(find(type));
}

std::string Attributes::text(int type) const {
    return text(find(type));
}

std::optional<uint64_t> Attributes::number(const nlattr* attribute) {
    switch (attribute ? nla_len(attribute) : 0) {
    case 1:
        return nla_get_u8(attribute);
    case 2:
        return nla_get_u16(attribute);
    case 4:
        return nla_get_u32(attribute);
    case 8:
        return nla_get_u64(attribute);
    default:
        return std::nullopt;
    }
}

std::string Attributes::text(const nlattr* attribute) {
    if (!attribute) return {};
    const char* data = static_cast<const char*>(nla_data(attribute));
    return {data, strnlen(data, nla_len(attribute))};
}

Message::Message(int type, int flags) : message_(nlmsg_alloc_simple(type, flags), nlmsg_free) {
    if (!message_) throw std::bad_alloc();
}

Message& Message::append(const void* data, size_t size) {
    checked(nlmsg_append(get(), const_cast<void*>(data), size, NLMSG_ALIGNTO));
    return *this;
}

Message& Message::put(int type, const void* data, size_t size) {
    checked(nla_put(get(), type, size, data));
    return *this;
}

Message& Message::nest(int type, const std::function<void()>& fill) {
    nlattr* start = nla_nest_start(get(), type | NLA_F_NESTED);
    if (!start) throw std::bad_alloc();
    fill();
    checked(nla_nest_end(get(), start));
    return *this;
}

Netlink::Netlink(int protocol) : socket_(nl_socket_alloc(), nl_socket_free) {
    if (!socket_) throw std::bad_alloc();
    const int result = nl_connect(get(), protocol);
    if (result < 0 && protocol == NETLINK_RDMA)
        throw Error("cannot reach the kernel's RDMA core; try modprobe ib_core");
    checked(result);
    nl_socket_enable_msg_peek(get());
    // libnl counts only the replies that its own loop has read.
    nl_socket_disable_seq_check(get());

    const int on = 1;
    for (const int option : {NETLINK_EXT_ACK, NETLINK_CAP_ACK})
        if (setsockopt(nl_socket_get_fd(get()), SOL_NETLINK, option, &on, sizeof on))
            throw Error(std::string("netlink: ") + std::strerror(errno), errno);
}

void Netlink::request(const Message& message, const OnReply& on_reply) {
    checked(nl_send_auto(get(), message.get()));
    const uint32_t sequence = nlmsg_hdr(message.get())->nlmsg_seq;

    for (;;) {
        sockaddr_nl sender{};
        unsigned char* bytes = nullptr;
        int size = checked(nl_recv(get(), &sender, &bytes, nullptr));
        const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, std::free);
        if (sender.nl_pid != 0) continue;

        for (auto* reply = reinterpret_cast<nlmsghdr*>(bytes); nlmsg_ok(reply, size);
             reply = nlmsg_next(reply, &size)) {
            if (reply->nlmsg_seq != sequence) continue;
            if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE)
                return check_verdict(reply);
            if (on_reply) on_reply(reply);
        }
    }
}

}  // namespace swroce
