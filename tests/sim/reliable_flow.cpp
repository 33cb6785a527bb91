// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "reliable_flow.h"

namespace sim {

ReliableFlow::ReliableFlow(Random& random, Node& from, Node& to, bool corrupting)
    : Flow(random, from, to), corrupting_(corrupting), counter_(to.memory.allocate(bytes_of(0))) {
    // A long run of atomics is what fills and laps the responder's ring of replies.
    if (random_.percent(4))
        for (u32 left = random_.between(100, 300); left; left--) plan_atomic();
    for (u32 left = random_.below(24); left; left--) plan_step();
}

void ReliableFlow::plan_step() {
    u32 roll = random_.below(100);

    if (roll < 50)
        plan_message(random_.pick({SWROCE_WR_WRITE, SWROCE_WR_WRITE_IMM, SWROCE_WR_SEND,
                                   SWROCE_WR_SEND_IMM, SWROCE_WR_SEND_INV}));
    else if (roll < 65)
        plan_fresh_read();
    else if (roll < 80)
        plan_atomic();
    else if (roll < 84)
        plan_read_after_write();
    else if (roll < 88)
        plan_fenced_forward();
    else if (roll < 92)
        plan_fenced_overwrite();
    else if (roll < 95)
        plan_fenced_invalidate();
    else if (roll < 97 || from_.attr.xrc)
        plan_bind();
    else
        plan_flush();
}

void ReliableFlow::plan_message(u32 opcode) {
    Operation& op = add_message(opcode, random_length());

    if (opcode == SWROCE_WR_SEND_INV) op.request.wr.invalidate_rkey = to_.memory.grant(counter_);
    if (op.takes_receive())
        receives_.push_back(
            scatter(to_.memory, (op.is_write() ? 0 : op.data.size()) + random_.pick({0, 1, 700})));
}

Operation& ReliableFlow::plan_read(const swroce_sge& remote, const Bytes& data) {
    Operation& op = add(SWROCE_WR_READ);

    aim(op, remote);
    op.data = data;
    op.request.list = scatter(from_.memory, data.size());
    return op;
}

Operation& ReliableFlow::plan_fresh_read() {
    Bytes data = random_.bytes(random_length());
    return plan_read(to_.memory.allocate(data, random_.below(8)), data);
}

// All work on one word, so that one done twice or out of turn shows in those after it.
void ReliableFlow::plan_atomic() {
    Operation& op =
        add(random_.pick({SWROCE_WR_FETCH_ADD, SWROCE_WR_CMP_SWAP,
                          from_.attr.xrc ? SWROCE_WR_FETCH_ADD : SWROCE_WR_ATOMIC_WRITE}));
    auto& rdma = op.request.wr.rdma;

    aim(op, counter_);
    rdma.swap = random_.next();
    rdma.compare_add = random_.percent(50) ? count_ : random_.next();
    if (op.opcode() != SWROCE_WR_ATOMIC_WRITE) {
        op.data = bytes_of(count_);
        op.request.list = scatter(from_.memory, sizeof(u64));
    }
    if (op.opcode() == SWROCE_WR_FETCH_ADD)
        count_ += rdma.compare_add;
    else if (op.opcode() == SWROCE_WR_ATOMIC_WRITE || rdma.compare_add == count_)
        count_ = rdma.swap;
}

void ReliableFlow::plan_read_after_write() {
    Operation& write = add_message(SWROCE_WR_WRITE, random_length());

    write.shared = true;
    plan_read(write.remote, write.data);
}

void ReliableFlow::plan_fenced_forward() {
    Operation& read = plan_fresh_read();
    Operation& write = add(SWROCE_WR_WRITE);

    read.shared = true;
    write.request.wr.flags |= SWROCE_SEND_FENCE;
    write.request.list = read.request.list;
    write.data = read.data;
    aim(write, to_.memory.allocate(read.remote.length));
}

void ReliableFlow::plan_fenced_overwrite() {
    Operation& read = plan_fresh_read();
    Operation& write = add_message(SWROCE_WR_WRITE, read.remote.length);

    read.shared = true;
    write.request.wr.flags |= SWROCE_SEND_FENCE;
    aim(write, read.remote);
}

void ReliableFlow::plan_fenced_invalidate() {
    u32 key = from_.memory.grant({Memory::kBase, ~0U, 0});

    for (swroce_sge& part : add_message(SWROCE_WR_WRITE, random_length()).request.list)
        part.lkey = key;
    swroce_send_wqe& wr = add(SWROCE_WR_LOCAL_INV).request.wr;
    wr.flags |= SWROCE_SEND_FENCE;
    wr.invalidate_rkey = key;
    local_ops_.push_back(wr.wr_id);
}

void ReliableFlow::plan_bind() {
    swroce_send_wqe& wr = add(SWROCE_WR_BIND_MW).request.wr;

    wr.bind = {Memory::kBase, 1, Memory::kKey, 0, 0, 0};
    local_ops_.push_back(wr.wr_id);
}

void ReliableFlow::plan_flush() {
    add(SWROCE_WR_FLUSH).request.wr.flush = {counter_.addr, counter_.lkey, counter_.length,
                                             SWR_FLUSH_GLOBAL, static_cast<u8>(random_.below(2))};
    flushes_++;
}

// A completed buffer is the application's again. It refills it, and expects that to stay.
void ReliableFlow::reuse(Memory& memory, const List& list) {
    Bytes content(memory.read(list).size(), random_.next());

    memory.write(list, content);
    reused_.push_back({&memory, list, std::move(content)});
}

void ReliableFlow::send_completed(Operation& op) {
    require(op.delivered == op.takes_receive(), "a send completes before its receive");
    if (op.is_write())
        require(to_.memory.holds({op.remote}, op.data), "a completed WRITE has the wrong bytes");
    else if (!op.takes_receive())
        require(from_.memory.holds(op.request.list, op.data), "a READ or atomic has wrong bytes");

    executed_ = std::max<size_t>(executed_, op.request.wr.wr_id + 1);
    if (op.shared) return;
    reuse(from_.memory, op.request.list);
    if (op.is_write() || op.opcode() == SWROCE_WR_READ) reuse(to_.memory, {op.remote});
}

void ReliableFlow::recv_completed(const Completion& cqe, const List& buffer) {
    Operation* op = nullptr;

    do {
        require(executed_ < ops_.size(), "a receive completes that nothing was sent to");
        op = &ops_[executed_++];
        require(!op->is_write() || to_.memory.holds({op->remote}, op->data),
                "a receive completes before a WRITE ahead of it");
    } while (!op->takes_receive());

    require(op->matches(cqe, 0), "a receive's completion is not that of its message");
    require(op->opcode() != SWROCE_WR_SEND_INV ||
                !to_.memory.allows({counter_.addr, 1, cqe.invalidated_rkey}, 0),
            "a key outlives its invalidation");
    Bytes expected = op->is_write() ? Bytes() : op->data;
    // Only a corrupt packet may leave anything in the rest of the buffer.
    if (!corrupting_) expected.resize(to_.memory.read(buffer).size(), Memory::kGuard);
    require(to_.memory.holds(buffer, expected), "a receive has the wrong bytes");
    op->delivered = true;
    reuse(to_.memory, buffer);
}

void ReliableFlow::check_end() {
    require(to_.memory.holds({counter_}, bytes_of(count_)), "the atomics do not add up");
    require(to_.flushes == flushes_, "a FLUSH is not done exactly once");
    require(from_.local_ops == local_ops_, "a local request is not done exactly once");
    for (const Reused& buffer : reused_)
        require(buffer.memory->holds(buffer.list, buffer.content),
                "a buffer is written after its completion");
}

}  // namespace sim
