// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The window of a TCP sender by RFC 9438. It hears of each packet's fate and never times out.
#pragma once

#include "basics.h"

namespace sim {

class Cubic {
public:
    // Whether another packet may go, which then counts as sent.
    bool send();
    void delivered(u64 now);
    void lost(u64 now, u64 sent_at);

private:
    double window_ = 10, reno_ = 0, before_loss_ = 0;
    u64 lost_at_ = 0;
    u32 in_flight_ = 0;
};

}  // namespace sim
