// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// RC: everything happens once, in order, whatever the network does.
#pragma once

#include "flow.h"

namespace sim {

class ReliableFlow : public Flow {
public:
    ReliableFlow(Random& random, Node& from, Node& to, bool corrupting);

private:
    void plan_step();
    void plan_message(u32 opcode);
    Operation& plan_read(const swroce_sge& remote, const Bytes& data);
    Operation& plan_fresh_read();
    void plan_atomic();
    void plan_read_after_write();
    void plan_fenced_forward();
    void plan_fenced_overwrite();
    void plan_fenced_invalidate();
    void plan_bind();
    void plan_flush();

    void reuse(Memory& memory, const List& list);
    void send_completed(Operation& op) override;
    void recv_completed(const Completion& cqe, const List& buffer) override;
    void check_end() override;

    struct Reused {
        Memory* memory;
        List list;
        Bytes content;
    };

    bool corrupting_;
    swroce_sge counter_;
    u64 count_ = 0;
    u32 flushes_ = 0;
    std::vector<u64> local_ops_;
    std::vector<Reused> reused_;
    size_t executed_ = 0;  // the operations that receives have vouched for
};

}  // namespace sim
