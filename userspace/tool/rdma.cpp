// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rdma.h"

#include <netlink/attr.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_netlink.h>
#include <rdma/swroce-abi.h>

#include "error.h"
#include "names.h"
#include "system.h"

namespace swroce {
namespace {

constexpr uint32_t kPort = 1;
// Of the kernel's enum rdma_cm_state.
constexpr uint64_t kCmListen = 8;

// The kernel's enum ib_qp_type, of which user space has all but the first two.
constexpr Name kTypes[] = {
    {0, "SMI"},
    {1, "GSI"},
    {IB_UVERBS_QPT_RC, "RC"},
    {IB_UVERBS_QPT_UC, "UC"},
    {IB_UVERBS_QPT_UD, "UD"},
    {IB_UVERBS_QPT_XRC_INI, "XRC_INI"},
    {IB_UVERBS_QPT_XRC_TGT, "XRC_TGT"},
};

Message command(int number, int flags = 0) {
    return {RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, number), flags};
}

std::string name_of(std::optional<uint64_t> value, Names names) {
    return value ? word_for(names, *value) : "?";
}

// A driver's attributes come as a name, perhaps a way to print it, and a value.
Figures driver_figures(const Attributes& attributes) {
    Figures figures;
    std::string name;
    for (const nlattr* attribute : attributes.all()) {
        const int type = nla_type(attribute);
        if (type == RDMA_NLDEV_ATTR_DRIVER_STRING)
            name = Attributes::text(attribute);
        else if (type == RDMA_NLDEV_ATTR_DRIVER_U32 || type == RDMA_NLDEV_ATTR_DRIVER_U64)
            figures[name] = Attributes::number(attribute).value_or(0);
    }
    return figures;
}

QueuePair to_queue_pair(const Attributes& entry) {
    const uint32_t pid = entry.number(RDMA_NLDEV_ATTR_RES_PID).value_or(0);
    return {
        .number = uint32_t(entry.number(RDMA_NLDEV_ATTR_RES_LQPN).value_or(0)),
        .type = name_of(entry.number(RDMA_NLDEV_ATTR_RES_TYPE), kTypes),
        .state = name_of(entry.number(RDMA_NLDEV_ATTR_RES_STATE), kStates),
        .pid = pid,
        .owner = pid ? process_name(pid) : entry.text(RDMA_NLDEV_ATTR_RES_KERN_NAME),
        .figures = driver_figures(entry.nest(RDMA_NLDEV_ATTR_DRIVER)),
    };
}

Endpoint to_endpoint(const Attributes& entry) {
    const uint32_t pid = entry.number(RDMA_NLDEV_ATTR_RES_PID).value_or(0);
    Endpoint end = {pid, pid ? process_name(pid) : entry.text(RDMA_NLDEV_ATTR_RES_KERN_NAME),
                    entry.number(RDMA_NLDEV_ATTR_RES_STATE) == kCmListen};
    union {
        sockaddr_in ipv4;
        sockaddr_in6 ipv6;
    } source = {.ipv6 = {}};
    nla_memcpy(&source, entry.find(RDMA_NLDEV_ATTR_RES_SRC_ADDR), sizeof source);
    end.address = source.ipv4.sin_family == AF_INET ? Address(AF_INET, &source.ipv4.sin_addr)
                                                    : Address(AF_INET6, &source.ipv6.sin6_addr);
    end.port = ntohs(source.ipv4.sin_port);
    return end;
}

}  // namespace

Rdma::Rdma() : socket_(NETLINK_RDMA) {}

std::map<std::string, uint32_t> Rdma::devices() {
    std::map<std::string, uint32_t> devices;
    socket_.request(command(RDMA_NLDEV_CMD_GET, NLM_F_DUMP), [&](const nlmsghdr* reply) {
        const Attributes attributes(reply, 0);
        devices[attributes.text(RDMA_NLDEV_ATTR_DEV_NAME)] =
            attributes.number(RDMA_NLDEV_ATTR_DEV_INDEX).value_or(0);
    });
    return devices;
}

Figures Rdma::counters(uint32_t device) {
    Message message = command(RDMA_NLDEV_CMD_STAT_GET);
    message.put_u32(RDMA_NLDEV_ATTR_DEV_INDEX, device).put_u32(RDMA_NLDEV_ATTR_PORT_INDEX, kPort);

    Figures figures;
    socket_.request(message, [&](const nlmsghdr* reply) {
        const Attributes table = Attributes(reply, 0).nest(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
        for (const nlattr* nest : table.all()) {
            const Attributes entry(nest);
            figures[entry.text(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME)] =
                entry.number(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE).value_or(0);
        }
    });
    return figures;
}

void Rdma::each_resource(uint32_t device, int request, int table,
                         const std::function<void(const Attributes&)>& on_entry) {
    Message message = command(request, NLM_F_DUMP);
    message.put_u32(RDMA_NLDEV_ATTR_DEV_INDEX, device);
    socket_.request(message, [&](const nlmsghdr* reply) {
        const Attributes entries = Attributes(reply, 0).nest(table);
        for (const nlattr* entry : entries.all()) on_entry(Attributes(entry));
    });
}

std::vector<QueuePair> Rdma::queue_pairs(uint32_t device) {
    std::vector<QueuePair> pairs;
    each_resource(device, RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP,
                  [&](const Attributes& entry) { pairs.push_back(to_queue_pair(entry)); });
    return pairs;
}

std::vector<Endpoint> Rdma::endpoints(uint32_t device) {
    std::vector<Endpoint> ends;
    each_resource(device, RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_ATTR_RES_CM_ID,
                  [&](const Attributes& entry) { ends.push_back(to_endpoint(entry)); });
    return ends;
}

std::set<uint32_t> Rdma::processes(uint32_t device) {
    std::set<uint32_t> pids;
    const auto add = [&](const Attributes& entry) {
        if (const auto pid = entry.number(RDMA_NLDEV_ATTR_RES_PID).value_or(0)) pids.insert(pid);
    };
    try {
        each_resource(device, RDMA_NLDEV_CMD_RES_CTX_GET, RDMA_NLDEV_ATTR_RES_CTX, add);
    } catch (const Error& error) {
        // Before Linux 5.13 the core does not list contexts.
        if (error.code() != EINVAL) throw;
        each_resource(device, RDMA_NLDEV_CMD_RES_PD_GET, RDMA_NLDEV_ATTR_RES_PD, add);
    }
    return pids;
}

std::optional<CharDevice> Rdma::node(const Message& message) try {
    CharDevice node;
    socket_.request(message, [&](const nlmsghdr* reply) {
        const Attributes attributes(reply, 0);
        node.path = "/dev/infiniband/" + attributes.text(RDMA_NLDEV_ATTR_CHARDEV_NAME);
        node.number = attributes.number(RDMA_NLDEV_ATTR_CHARDEV).value_or(0);
        node.driver = attributes.number(RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID).value_or(0);
    });
    return node;
} catch (const Error& error) {
    if (error.code() != ENOENT && error.code() != EOPNOTSUPP) throw;
    return std::nullopt;
}

std::optional<CharDevice> Rdma::verbs_node(uint32_t device) {
    return node(command(RDMA_NLDEV_CMD_GET_CHARDEV)
                    .put_u32(RDMA_NLDEV_ATTR_DEV_INDEX, device)
                    .put_text(RDMA_NLDEV_ATTR_CHARDEV_TYPE, "uverbs"));
}

std::optional<CharDevice> Rdma::cm_node() {
    return node(
        command(RDMA_NLDEV_CMD_GET_CHARDEV).put_text(RDMA_NLDEV_ATTR_CHARDEV_TYPE, "rdma_cm"));
}

bool Rdma::is_swroce(uint32_t device) {
    const auto file = verbs_node(device);
    return file && file->driver == SWROCE_DRIVER_ID;
}

void Rdma::delete_link(uint32_t device) {
    socket_.request(command(RDMA_NLDEV_CMD_DELLINK).put_u32(RDMA_NLDEV_ATTR_DEV_INDEX, device));
}

void Rdma::move(uint32_t device, int target) {
    socket_.request(command(RDMA_NLDEV_CMD_SET)
                        .put_u32(RDMA_NLDEV_ATTR_DEV_INDEX, device)
                        .put_u32(RDMA_NLDEV_NET_NS_FD, target));
}

void Rdma::add_link(const std::string& name, const std::string& netdev) {
    socket_.request(command(RDMA_NLDEV_CMD_NEWLINK)
                        .put_text(RDMA_NLDEV_ATTR_DEV_NAME, name)
                        .put_text(RDMA_NLDEV_ATTR_LINK_TYPE, "swroce")
                        .put_text(RDMA_NLDEV_ATTR_NDEV_NAME, netdev));
}

}  // namespace swroce
