// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Requests and replies over libnl, with the kernel's own words for a refusal.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct nl_msg;
struct nl_sock;
struct nlattr;
struct nlmsghdr;

namespace swroce {

// A view of the attributes of a message or a nest.
class Attributes {
public:
    Attributes(const nlmsghdr* message, int header_size);
    // A null nest is empty.
    explicit Attributes(const nlattr* nest);

    const std::vector<const nlattr*>& all() const { return all_; }
    const nlattr* find(int type) const;
    Attributes nest(int type) const { return Attributes(find(type)); }
    // An unsigned integer of any width.
    std::optional<uint64_t> number(int type) const;
    // Empty if it is absent.
    std::string text(int type) const;

    static std::optional<uint64_t> number(const nlattr* attribute);
    static std::string text(const nlattr* attribute);

private:
    void collect(const nlattr* first, int size);

    std::vector<const nlattr*> all_;
};

class Message {
public:
    Message(int type, int flags);

    template <typename Header>
    Message& header(const Header& value) {
        return append(&value, sizeof value);
    }
    Message& put(int type, const void* data, size_t size);
    Message& put_u32(int type, uint32_t value) { return put(type, &value, sizeof value); }
    Message& put_text(int type, const std::string& text) {
        return put(type, text.c_str(), text.size() + 1);
    }
    Message& nest(int type, const std::function<void()>& fill);

    nl_msg* get() const { return message_.get(); }

private:
    Message& append(const void* data, size_t size);

    std::unique_ptr<nl_msg, void (*)(nl_msg*)> message_;
};

class Netlink {
public:
    using OnReply = std::function<void(const nlmsghdr*)>;

    explicit Netlink(int protocol);

    // Returns once the kernel has acknowledged it or ended the dump. A refusal is an Error.
    void request(const Message& message, const OnReply& on_reply = {});

    nl_sock* get() const { return socket_.get(); }

private:
    std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
};

}  // namespace swroce
