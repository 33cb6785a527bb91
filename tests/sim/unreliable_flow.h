// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// UC and UD: a message arrives whole or not at all.
#pragma once

#include "flow.h"

namespace sim {

class UnreliableFlow : public Flow {
public:
    // `ordered`: no packet is repeated or overtaken. `lossless`: nor is any dropped.
    UnreliableFlow(Random& random, Node& from, Node& to, bool ordered, bool lossless);

private:
    void send_completed(Operation& op) override;
    void recv_completed(const Completion& cqe, const List& buffer) override;
    void check_end() override;

    bool ordered_, lossless_;
    u32 header_room_;
    size_t next_ = 0;  // the first operation that an ordered network can still deliver
};

}  // namespace sim
