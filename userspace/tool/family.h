// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The module's generic netlink family.
#pragma once

#include <rdma/swroce-netlink.h>

#include "netlink.h"

namespace swroce {

class Family {
public:
    // Throws an Error if the module is not loaded.
    Family();

    Message message(swroce_command command, int flags = 0) const;
    void request(const Message& message,
                 const std::function<void(const Attributes&)>& on_reply = {});

private:
    Netlink socket_;
    int id_;
};

bool module_loaded();

}  // namespace swroce
