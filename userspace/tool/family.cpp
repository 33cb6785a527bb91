// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "family.h"

#include <netlink/genl/ctrl.h>

#include <cerrno>

#include "error.h"

namespace swroce {

Family::Family()
    : socket_(NETLINK_GENERIC), id_(genl_ctrl_resolve(socket_.get(), SWROCE_GENL_NAME)) {
    if (id_ < 0) throw Error("the swroce module is not loaded", ENOENT);
}

Message Family::message(swroce_command command, int flags) const {
    Message result(id_, flags);
    result.header(genlmsghdr{static_cast<uint8_t>(command), SWROCE_GENL_VERSION, 0});
    return result;
}

void Family::request(const Message& message,
                     const std::function<void(const Attributes&)>& on_reply) {
    socket_.request(message, [&](const nlmsghdr* reply) {
        if (on_reply) on_reply(Attributes(reply, GENL_HDRLEN));
    });
}

bool module_loaded() {
    return genl_ctrl_resolve(Netlink(NETLINK_GENERIC).get(), SWROCE_GENL_NAME) >= 0;
}

}  // namespace swroce
