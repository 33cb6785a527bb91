// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include <string>

#include "check.h"

namespace verbs {

enum class Family { kIpv4, kIpv6 };

using Context = Owned<ibv_context, ibv_close_device>;
using Pd = Owned<ibv_pd, ibv_dealloc_pd>;
using Ah = Owned<ibv_ah, ibv_destroy_ah>;

ibv_gid parse_gid(const std::string& text);

// One of the two devices of a scripts/vm guest, opened, with a PD.
class Device {
public:
    // 0 is swr0 on veth0, and 1 is swr1 on veth1.
    explicit Device(int number);

    ibv_context* context() const { return context_.get(); }
    ibv_pd* pd() const { return pd_.get(); }
    ibv_device_attr_ex attributes() const;

    ibv_gid gid(Family family) const;
    ibv_ah_attr path_to(const ibv_gid& destination) const;
    Ah address_of(const ibv_gid& destination) const;

    // Waits for an asynchronous event, and acknowledges it.
    ibv_async_event next_event() const;
    bool has_event() const { return readable(context_->async_fd); }

    // What the device's netdev has sent so far.
    uint64_t bytes_sent() const;

private:
    int gid_index(Family family) const;

    int number_;
    Context context_;
    Pd pd_;
    mutable int gid_indices_[2] = {-1, -1};
};

}  // namespace verbs
