// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "flow.h"

#include <algorithm>

namespace sim {
namespace {

u8 completion_opcode(u8 opcode) {
    static const std::map<u8, u8> special = {
        {SWROCE_WR_WRITE, SWROCE_WC_WRITE},
        {SWROCE_WR_WRITE_IMM, SWROCE_WC_WRITE},
        {SWROCE_WR_READ, SWROCE_WC_READ},
        {SWROCE_WR_CMP_SWAP, SWROCE_WC_CMP_SWAP},
        {SWROCE_WR_FETCH_ADD, SWROCE_WC_FETCH_ADD},
        {SWROCE_WR_LOCAL_INV, SWROCE_WC_LOCAL_INV},
        {SWROCE_WR_BIND_MW, SWROCE_WC_BIND_MW},
        {SWROCE_WR_FLUSH, SWROCE_WC_FLUSH},
        {SWROCE_WR_ATOMIC_WRITE, SWROCE_WC_ATOMIC_WRITE},
    };
    return special.contains(opcode) ? special.at(opcode) : u8{SWROCE_WC_SEND};
}

}  // namespace

bool Operation::has_imm() const {
    return opcode() == SWROCE_WR_SEND_IMM || opcode() == SWROCE_WR_WRITE_IMM;
}

bool Operation::takes_receive() const {
    return has_imm() || opcode() == SWROCE_WR_SEND || opcode() == SWROCE_WR_SEND_INV;
}

bool Operation::matches(const Completion& cqe, u32 header_room) const {
    u32 with = has_imm() ? SWROCE_WC_WITH_IMM : 0;

    if (opcode() == SWROCE_WR_SEND_INV) with = SWROCE_WC_WITH_INV;
    return takes_receive() && cqe.byte_len == header_room + data.size() &&
           cqe.opcode == (is_write() ? SWROCE_WC_RECV_WRITE_IMM : SWROCE_WC_RECV) &&
           cqe.flags == (with | (header_room ? SWROCE_WC_GRH : 0)) && cqe.srqn == srqn &&
           (!with || cqe.imm_data == request.wr.imm_data) &&
           cqe.solicited == ((request.wr.flags & SWROCE_SEND_SOLICITED) != 0);
}

u32 Flow::random_length() {
    u32 mtu = 1U << from_.attr.mtu_shift;
    u32 around = random_.between(0, 2) - 1;

    if (random_.percent(40)) return random_.below(random_.pick({2, 9, kMaxInline}));
    if (random_.percent(50)) return random_.between(1, 4) * mtu + around;
    // Past the ACK interval, the READ chunk and the window; mostly where that is cheap.
    if (random_.below(mtu) < 64) return random_.pick({64, 65, 128, 129, 200}) * mtu + around;
    return random_.below(6 * mtu);
}

List Flow::scatter(Memory& memory, u32 length) {
    List list;
    for (u32 left = random_.between(length ? 1 : 0, kMaxSge); left; left--) {
        u32 part = left == 1 ? length : random_.pick({0, length / 2, random_.between(0, length)});
        list.push_back(memory.allocate(part, random_.below(8)));
        length -= part;
    }
    return list;
}

Operation& Flow::add(u32 opcode) {
    Operation& op = ops_.emplace_back();
    swroce_send_wqe& wr = op.request.wr;

    wr.wr_id = ops_.size() - 1;
    wr.opcode = opcode;
    wr.imm_data = random_.next();
    if (from_.attr.xrc) wr.rdma.srqn = op.srqn = kFirstSrq + random_.below(kSrqs);
    if (random_.percent(60)) wr.flags |= SWROCE_SEND_SIGNALED;
    if (random_.percent(20)) wr.flags |= SWROCE_SEND_SOLICITED;
    if (random_.percent(3)) wr.flags |= SWROCE_SEND_FENCE;
    return op;
}

void Flow::aim(Operation& op, const swroce_sge& remote) {
    op.remote = remote;
    op.request.wr.rdma.addr = remote.addr;
    op.request.wr.rdma.rkey = remote.length ? remote.lkey : 0;
}

Operation& Flow::add_message(u32 opcode, u32 length) {
    Operation& op = add(opcode);

    op.data = random_.bytes(length);
    if (length <= kMaxInline && random_.percent(50)) {
        op.request.wr.flags |= SWROCE_SEND_INLINE;
        op.request.inlined = op.data;
    } else {
        op.request.list = scatter(from_.memory, length);
        from_.memory.write(op.request.list, op.data);
    }
    if (op.is_write()) aim(op, to_.memory.allocate(length, random_.below(8)));
    return op;
}

bool Flow::post_sends(u32 count) {
    for (; count && posted_ < ops_.size(); count--) {
        Request& request = ops_[posted_++].request;
        if (posted_ == ops_.size()) request.wr.flags |= SWROCE_SEND_SIGNALED;
        from_.post(request);
    }
    return posted_ < ops_.size();
}

bool Flow::post_receives(u32 count) {
    for (; count && receives_posted_ < receives_.size(); count--, receives_posted_++)
        to_.post_recv(receives_posted_, receives_[receives_posted_]);
    return receives_posted_ < receives_.size();
}

void Flow::poll_send(const Completion& cqe) {
    require(cqe.status == SWROCE_WC_SUCCESS, "a send completes in error");
    require(cqe.wr_id >= completed_ && cqe.wr_id < posted_, "a send completes out of order");
    for (; completed_ <= cqe.wr_id; completed_++) {
        bool signaled = ops_[completed_].request.wr.flags & SWROCE_SEND_SIGNALED;
        require(signaled == (completed_ == cqe.wr_id), "the wrong sends are reported");
        send_completed(ops_[completed_]);
    }
    const Operation& op = ops_[cqe.wr_id];
    require(cqe.opcode == completion_opcode(op.opcode()), "a send has the wrong opcode");
    require(op.opcode() != SWROCE_WR_READ || cqe.byte_len == op.data.size(),
            "a READ has the wrong length");
}

void Flow::poll() {
    for (const Completion& cqe : to_.recv_cq) {
        require(cqe.status == SWROCE_WC_SUCCESS, "a receive completes in error");
        require(cqe.wr_id == received_, "a receive completes out of order");
        require(cqe.src_qp == from_.attr.qpn, "a receive names the wrong source");
        recv_completed(cqe, receives_.at(received_++));
    }
    to_.recv_cq.clear();
    for (const Completion& cqe : from_.send_cq) poll_send(cqe);
    from_.send_cq.clear();
}

void Flow::finish() {
    require(completed_ == ops_.size(), "work hangs with nothing armed");
    require(from_.send_queue.empty(), "a send is not retired");
    require(to_.memory.guards_intact(), "a guard byte is overwritten");
    check_end();
}

}  // namespace sim
