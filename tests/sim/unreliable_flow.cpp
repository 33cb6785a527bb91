// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "unreliable_flow.h"

#include <algorithm>

namespace sim {

UnreliableFlow::UnreliableFlow(Random& random, Node& from, Node& to, bool ordered, bool lossless)
    : Flow(random, from, to),
      ordered_(ordered),
      lossless_(lossless),
      header_room_(from.attr.type == SWR_QP_UD ? SWR_GRH_LEN : 0) {
    u32 longest = (header_room_ ? 1U : 5U) << from.attr.mtu_shift;

    for (u32 left = random_.below(24); left; left--) {
        u32 opcode = random_.pick({SWROCE_WR_SEND, SWROCE_WR_SEND_IMM});
        if (!header_room_) opcode = random_.pick({opcode, SWROCE_WR_WRITE, SWROCE_WR_WRITE_IMM});
        Operation& op = add_message(opcode, std::min(random_length(), longest));
        if (header_room_) op.request.wr.ud = {0, to.attr.qpn, to.attr.qkey};
        if (op.takes_receive()) receives_.push_back(scatter(to.memory, header_room_ + longest));
    }
}

void UnreliableFlow::send_completed(Operation& op) {
    from_.memory.write(op.request.list, Bytes(op.data.size(), 0));
}

void UnreliableFlow::recv_completed(const Completion& cqe, const List& buffer) {
    for (size_t i = ordered_ ? next_ : 0; i < ops_.size(); i++) {
        Operation& op = ops_[i];
        if (!op.matches(cqe, header_room_)) continue;

        Bytes expected(header_room_, kGrhByte);
        expected.insert(expected.end(), op.data.begin(), op.data.end());
        if (!to_.memory.holds(op.is_write() ? List{op.remote} : buffer, expected)) continue;
        op.delivered = true;
        next_ = i + 1;
        return;
    }
    throw Violation("a receive holds no message that was sent, or holds it out of turn");
}

void UnreliableFlow::check_end() {
    for (const Operation& op : ops_) {
        require(!lossless_ || op.delivered == op.takes_receive(), "a message is lost for no cause");
        if (!op.is_write()) continue;

        Bytes found = to_.memory.read({op.remote});
        auto rest = std::mismatch(found.begin(), found.end(), op.data.begin()).first;
        require(!lossless_ || rest == found.end(), "a WRITE is lost for no cause");
        require(std::count(rest, found.end(), Memory::kGuard) == found.end() - rest,
                "a WRITE leaves other than a prefix of its bytes");
    }
}

}  // namespace sim
