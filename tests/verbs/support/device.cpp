// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

namespace verbs {
namespace {

ibv_context* open_by_name(const std::string& name) {
    const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> list(
        check(ibv_get_device_list(nullptr), "ibv_get_device_list"), ibv_free_device_list);

    for (ibv_device** device = list.get(); *device; device++)
        if (name == (*device)->name) return check(ibv_open_device(*device), "ibv_open_device");
    throw std::runtime_error("no device " + name + "; run this through scripts/vm");
}

Family family_of(const ibv_gid& gid) {
    in6_addr address;

    memcpy(&address, &gid, sizeof(address));
    return IN6_IS_ADDR_V4MAPPED(&address) ? Family::kIpv4 : Family::kIpv6;
}

}  // namespace

ibv_gid parse_gid(const std::string& text) {
    ibv_gid gid = {};

    check(inet_pton(AF_INET6, text.c_str(), &gid) == 1 ? 0 : EINVAL, "inet_pton");
    return gid;
}

Device::Device(int number)
    : number_(number),
      context_(open_by_name("swr" + std::to_string(number))),
      pd_(check(ibv_alloc_pd(context()), "ibv_alloc_pd")) {}

ibv_device_attr_ex Device::attributes() const {
    ibv_device_attr_ex attr = {};

    check(ibv_query_device_ex(context(), nullptr, &attr), "ibv_query_device_ex");
    return attr;
}

ibv_gid Device::gid(Family family) const {
    const char* prefix = family == Family::kIpv4 ? "::ffff:192.0.2." : "2001:db8::";

    return parse_gid(prefix + std::to_string(number_ + 1));
}

// A new device gets its GIDs a moment after it appears.
int Device::gid_index(Family family) const {
    const ibv_gid wanted = gid(family);
    int& found = gid_indices_[static_cast<int>(family)];

    for (int tries = 0; found < 0; tries++) {
        ibv_gid_entry entries[32];
        const ssize_t count = ibv_query_gid_table(context(), entries, std::size(entries), 0);

        check(count < 0 ? static_cast<int>(-count) : 0, "ibv_query_gid_table");
        for (ssize_t i = 0; i < count; i++)
            if (entries[i].gid_type == IBV_GID_TYPE_ROCE_V2 &&
                !memcmp(entries[i].gid.raw, wanted.raw, sizeof(wanted.raw)))
                found = static_cast<int>(entries[i].gid_index);
        check(tries < 600 ? 0 : ENOENT, "looking for the device's GID");
        if (found < 0) usleep(50'000);
    }
    return found;
}

ibv_ah_attr Device::path_to(const ibv_gid& destination) const {
    return {.grh = {.dgid = destination,
                    .sgid_index = static_cast<uint8_t>(gid_index(family_of(destination))),
                    .hop_limit = 64},
            .is_global = 1,
            .port_num = 1};
}

Ah Device::address_of(const ibv_gid& destination) const {
    ibv_ah_attr path = path_to(destination);

    return Ah(check(ibv_create_ah(pd(), &path), "ibv_create_ah"));
}

ibv_async_event Device::next_event() const {
    ibv_async_event event = {};

    await_readable(context_->async_fd, "waiting for an asynchronous event");
    check(ibv_get_async_event(context(), &event), "ibv_get_async_event");
    ibv_ack_async_event(&event);
    return event;
}

uint64_t Device::bytes_sent() const {
    std::ifstream file("/sys/class/net/veth" + std::to_string(number_) + "/statistics/tx_bytes");
    uint64_t bytes = 0;

    check(file >> bytes ? 0 : ENOENT, "reading the veth's counter");
    return bytes;
}

}  // namespace verbs
