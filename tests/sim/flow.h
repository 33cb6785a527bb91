// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The application for one direction: it plans random work, posts it and judges the outcome.
#pragma once

#include "node.h"

namespace sim {

struct Operation {
    Request request;
    Bytes data;              // that it must deliver, to either side
    swroce_sge remote{};     // what it names at the peer
    u32 srqn = 0;            // likewise, with XRC
    bool shared = false;     // another operation uses one of its buffers
    bool delivered = false;  // its receive has completed

    u8 opcode() const { return request.wr.opcode; }
    bool is_write() const { return opcode() <= SWROCE_WR_WRITE_IMM; }
    bool has_imm() const;
    bool takes_receive() const;
    bool matches(const Completion& cqe, u32 header_room) const;
};

class Flow {
public:
    Flow(Random& random, Node& from, Node& to) : random_(random), from_(from), to_(to) {}
    virtual ~Flow() = default;

    // Both return whether more remain.
    bool post_sends(u32 count);
    bool post_receives(u32 count);

    void poll();
    void finish();

protected:
    u32 random_length();
    List scatter(Memory& memory, u32 length);
    Operation& add(u32 opcode);
    Operation& add_message(u32 opcode, u32 length);
    void aim(Operation& op, const swroce_sge& remote);

    virtual void send_completed(Operation& op) = 0;
    virtual void recv_completed(const Completion& cqe, const List& buffer) = 0;
    virtual void check_end() = 0;

    Random& random_;
    Node &from_, &to_;
    std::deque<Operation> ops_;
    std::vector<List> receives_;
    size_t received_ = 0;

private:
    void poll_send(const Completion& cqe);

    size_t posted_ = 0, completed_ = 0, receives_posted_ = 0;
};

}  // namespace sim
