// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// One QP against any sequence of packets with valid ICRCs, posts, state changes and timer ticks.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <utility>

#include "frame.h"
#include "node.h"

namespace sim {
namespace {

constexpr u32 kMtu = 256;
constexpr u32 kArea = 80 * kMtu;
constexpr u8 kSecret = 0x77;

class Session {
public:
    explicit Session(FuzzedDataProvider& input);
    void step();
    void finish();

private:
    u32 small(u32 most) { return input_.ConsumeIntegralInRange<u32>(0, most); }
    static swr_attr attributes(FuzzedDataProvider& input);
    u32 length();
    swroce_sge range();
    void receive();
    void post();
    void end_turn();

    FuzzedDataProvider& input_;
    Node node_;
    swroce_sge area_, secret_;
    swr_turn turn_ = sim::turn_at(0, 8, 8);
    u64 posted_ = 0, completed_ = 0, receives_ = 0, received_ = 0;
};

swr_attr Session::attributes(FuzzedDataProvider& input) {
    swr_attr attr{};

    attr.type = input.PickValueInArray({SWR_QP_RC, SWR_QP_RC, SWR_QP_UC, SWR_QP_UD});
    attr.access = SWR_ACCESS_REMOTE;
    attr.mtu_shift = 8;
    attr.timeout = input.PickValueInArray({0, 14});
    attr.retry_cnt = input.PickValueInArray({7, 0});
    attr.rnr_retry = attr.retry_cnt;
    attr.max_rd_atomic = 4;
    attr.max_dest_rd_atomic = 4;
    attr.xrc = attr.type == SWR_QP_RC && input.ConsumeBool();
    attr.shared_rq = attr.xrc || input.ConsumeBool();
    attr.fence_all = input.ConsumeBool();
    return attr;
}

// The only key grants the area, and the secret lies right behind it.
Session::Session(FuzzedDataProvider& input)
    : input_(input),
      node_(attributes(input), ~3U, ~3U),
      area_(node_.memory.allocate(Bytes(kArea, 0))),
      secret_(node_.memory.allocate(Bytes(kMtu, kSecret))) {
    area_.lkey = node_.memory.grant(area_);
    node_.memory.revoke(Memory::kKey);
    node_.predicts = input.ConsumeBool();
    node_.hold_room = input.PickValueInArray({64, 2, 0});
    node_.park_room = node_.hold_room;
}

u32 Session::length() {
    return small(3) ? input_.PickValueInArray({kMtu, 8U, 0U, 2 * kMtu, 3 * kMtu, 70 * kMtu})
                    : input_.ConsumeIntegral<u32>() >> small(31);
}

swroce_sge Session::range() {
    return {area_.addr + (small(3) ? 0 : input_.ConsumeIntegral<u64>() >> small(63)), length(),
            small(15) ? area_.lkey : input_.ConsumeIntegral<u32>()};
}

void Session::receive() {
    const swroce_sge target = range();
    swr_pkt pkt{};

    swr_pkt_set_opcode(&pkt, input_.ConsumeIntegral<u8>());
    if (pkt.op.kind == SWR_KIND_UNKNOWN) return;
    pkt.pkey = SWR_DEFAULT_PKEY;
    pkt.psn = pkt.op.kind >= SWR_KIND_READ_RESP ? node_.req.psn_unacked : node_.rsp.psn;
    pkt.psn += small(7) ? input_.PickValueInArray({0, 0, 0, 1, 2, 3, 5, 64, -1, -2, -3})
                        : input_.ConsumeIntegral<int>();
    pkt.len = pkt.op.flags & SWR_HAS_PAYLOAD ? std::min<u32>(length(), SWR_MAX_MTU) : 0;
    pkt.ack_req = input_.ConsumeBool();
    pkt.syndrome = input_.ConsumeIntegral<u8>();
    pkt.flush = small(3);
    pkt.srqn = kFirstSrq + (small(7) ? 0 : small(kSrqs));
    pkt.va = target.addr;
    pkt.dma_len = target.length;
    pkt.rkey = target.lkey;
    pkt.imm = target.lkey;
    node_.receive(turn_, encode(pkt, Bytes(pkt.len, 1).data()), !small(7));
}

void Session::post() {
    Request request;

    request.wr.wr_id = posted_++;
    request.wr.opcode = small(SWR_NR_WR_OPCODES);
    request.wr.flags = SWROCE_SEND_SIGNALED | small(1) * SWROCE_SEND_FENCE;
    request.wr.flush.type = 1;
    request.list = {range()};
    node_.post(request);
}

void Session::end_turn() {
    const bool again = swr_conn_run(&node_, &turn_);

    require(again || swr_conn_deadline(&node_) > turn_.now, "a timer would fire for ever");
    for (const Bytes& frame : std::exchange(node_.sent, {})) {
        const Bytes payload = payload_of(frame);

        require(
            std::search_n(payload.begin(), payload.end(), 16, kSecret) == payload.end() &&
                std::search_n(payload.begin(), payload.end(), 9, Memory::kGuard) == payload.end(),
            "bytes outside the grant are sent");
    }
    for (const Completion& cqe : std::exchange(node_.send_cq, {}))
        require(cqe.wr_id == completed_++, "sends do not complete once and in order");
    for (const Completion& cqe : std::exchange(node_.recv_cq, {}))
        require(cqe.wr_id == received_++, "receives do not complete once and in order");
    turn_.requests = turn_.replies = 80 - small(80);
    node_.room = small(3) ? kUnlimited : small(3);
}

void Session::step() {
    switch (small(11)) {
    case 0:
        post();
        break;
    case 1:
        node_.post_recv(receives_++, {range()});
        break;
    case 2:
        end_turn();
        turn_.now += u64{1} << small(34);
        break;
    case 3:
        if (node_.state == SWR_STATE_RTS || node_.state == SWR_STATE_SQD)
            swr_conn_set_state(&node_, input_.PickValueInArray({SWR_STATE_RTS, SWR_STATE_SQD}));
        end_turn();
        break;
    case 4:
        node_.memory.evict(small(kArea), small(kArea));
        break;
    case 5:
        node_.bring_pages();
        break;
    default:
        receive();
    }
}

void Session::finish() {
    swr_conn_set_state(&node_, SWR_STATE_ERR);
    turn_.requests = turn_.replies = kUnlimited;
    end_turn();
    require(completed_ == posted_, "a send is never completed");
    require(swr_conn_deadline(&node_) == SWR_NEVER, "a QP in error has a timer");
    require(node_.held[SWR_REQUESTS].empty() && node_.held[SWR_RESPONSES].empty(),
            "a QP in error holds packets");
    require(node_.memory.guards_intact() && node_.memory.holds({secret_}, Bytes(kMtu, kSecret)),
            "bytes outside the grant are written");
}

}  // namespace
}  // namespace sim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t length) {
    FuzzedDataProvider input(data, length);
    sim::Session session(input);

    while (input.remaining_bytes()) session.step();
    session.finish();
    return 0;
}
