// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A request that its own device or the peer refuses: the reason, at both ends.
#include "fixture.h"

namespace verbs {
namespace {

using std::to_string;

struct WhyRefused : DiagnosisTest {
    // Returns what the responder says.
    static std::string denied(const Link& link, const Request& request, ibv_wc_status status,
                              swroce_reason reason) {
        EXPECT_TRUE(failed_for(link.a.run(request), status, reason));
        return why(link.b);
    }
    std::string denied(const Request& request, swroce_reason reason) const {
        return denied(Link(near, far), request, IBV_WC_REM_ACCESS_ERR, reason);
    }
};

TEST_F(WhyRefused, NothingIsSaidOfWhatWorks) {
    const Link link(near, far);

    for (const ibv_wr_opcode opcode : kDataOpcodes) transfer(link, opcode, 5000);
    EXPECT_EQ(why(link.a) + why(link.b), "");
}

TEST_F(WhyRefused, WrongRkeyIsToldAndCountedAtBothEnds) {
    const uint64_t failures = device_counter(0, "qp_failures") + device_counter(1, "qp_failures");
    const uint64_t completions = device_counter(0, "error_completions");
    const uint32_t key = remote.mr->rkey + 256;
    const Link link(near, far);

    link.b.receive({remote.sge()});
    EXPECT_TRUE(failed_for(link.a.run(write_to({remote.address(), key}, 64, 0x77)),
                           IBV_WC_REM_ACCESS_ERR, SWROCE_REASON_UNKNOWN_RKEY));
    EXPECT_TRUE(failed_for(link.a.run(write()), IBV_WC_WR_FLUSH_ERR, SWROCE_REASON_FLUSHED));
    EXPECT_TRUE(failed_for(link.b.next(), IBV_WC_WR_FLUSH_ERR, SWROCE_REASON_FLUSHED));

    const std::string cause = "no region has rkey " + hex(key) + " [unknown-rkey]\n";
    EXPECT_TRUE(has(why(link.a),
                    " swr0 diagnosis-test[" + to_string(getpid()) + "] QP " +
                        to_string(link.a.number()) + ": WRITE of 64 bytes (wr_id 0x77) to QP " +
                        to_string(link.b.number()) +
                        " at 192.0.2.2 failed with remote-access: at the peer, " + cause));
    EXPECT_TRUE(has(why(link.b), "failed on a packet of WRITE from QP " +
                                     to_string(link.a.number()) + " at 192.0.2.1: " + cause));
    EXPECT_EQ(device_counter(0, "qp_failures") + device_counter(1, "qp_failures"), failures + 2);
    EXPECT_EQ(device_counter(0, "error_completions"), completions + 1);
}

TEST_F(WhyRefused, ShortRegion) {
    const Region small(far.pd(), 100);

    EXPECT_TRUE(has(denied(write_to(small.at(0), 101), SWROCE_REASON_OUT_OF_BOUNDS),
                    "101 bytes at " + hex(small.address()) + " lie outside the 100 bytes at " +
                        hex(small.address()) + " of key " + hex(small.mr->rkey)));
}

TEST_F(WhyRefused, RegionWithoutTheRight) {
    const Region closed(far.pd(), 100, IBV_ACCESS_LOCAL_WRITE);

    EXPECT_TRUE(has(denied(write_to(closed.at(0)), SWROCE_REASON_REGION_LACKS_RIGHT),
                    "needs REMOTE_WRITE, and its region grants LOCAL_WRITE"));
}

TEST_F(WhyRefused, RegionOfAnotherPd) {
    const Pd pd(check(ibv_alloc_pd(far.context()), "ibv_alloc_pd"));
    const Region foreign(pd.get(), 100);

    EXPECT_TRUE(has(denied(write_to(foreign.at(0)), SWROCE_REASON_WRONG_PD), "[wrong-pd]"));
}

TEST_F(WhyRefused, RegionThatHasGoneAndKeyThatIsStale) {
    const Remote gone = Region(far.pd(), 100).at(0);

    EXPECT_TRUE(has(denied(write_to(gone), SWROCE_REASON_DEREGISTERED_KEY), hex(gone.rkey)));
    EXPECT_TRUE(
        has(denied(write_to({remote.address(), remote.mr->rkey ^ 1}), SWROCE_REASON_STALE_KEY),
            "[stale-key]"));
}

TEST_F(WhyRefused, SameHostPathHasTheSameReasons) {
    const Region small(near.pd(), 100);
    Request request = write_to(small.at(0), 101);

    EXPECT_TRUE(
        has(denied(Link(near, near), request, IBV_WC_REM_ACCESS_ERR, SWROCE_REASON_OUT_OF_BOUNDS),
            "[out-of-bounds]"));
    request.sges[0].lkey += 256;
    EXPECT_TRUE(failed_for(Link(near, near).a.run(request), IBV_WC_LOC_PROT_ERR,
                           SWROCE_REASON_UNKNOWN_LKEY));
}

TEST_F(WhyRefused, QpWithoutTheRight) {
    const Link link(near, {}, far, {.access = IBV_ACCESS_REMOTE_READ});

    EXPECT_TRUE(has(denied(link, write(), IBV_WC_REM_INV_REQ_ERR, SWROCE_REASON_QP_LACKS_RIGHT),
                    "needs REMOTE_WRITE, and the responder's qp_access_flags grant REMOTE_READ"));
}

TEST_F(WhyRefused, WrongLkeyInTheMiddleOfAList) {
    const Link link(near, far);
    Request request = write();

    request.sges = {local.sge(0, 8), local.sge(8, 8), local.sge(16, 8)};
    request.sges[1].lkey += 256;
    EXPECT_TRUE(failed_for(link.a.run(request), IBV_WC_LOC_PROT_ERR, SWROCE_REASON_UNKNOWN_LKEY));
    EXPECT_TRUE(has(why(link.a), "no region has lkey " + hex(request.sges[1].lkey)));
}

TEST_F(WhyRefused, NoReceive) {
    EXPECT_TRUE(has(
        denied(Link(near, far, kHasty), send(), IBV_WC_RNR_RETRY_EXC_ERR, SWROCE_REASON_NO_RECEIVE),
        "refused a packet of SEND"));
}

TEST_F(WhyRefused, WaitingForEverIsToldOnce) {
    const Link link(near, far, {.rnr_timer = 1});

    link.a.post(send());
    ASSERT_TRUE(eventually([&] { return !why(link.a).empty(); }));
    link.b.receive({remote.sge()});
    EXPECT_TRUE(succeeded(link.a.next(), IBV_WC_SEND));
    EXPECT_TRUE(has(why(link.a), "[waiting-for-receive]"));
    EXPECT_EQ(std::ranges::count(why(link.b), '\n'), 1);
}

TEST_F(WhyRefused, ShortReceive) {
    const Link link(near, far);

    link.b.receive({remote.sge(0, 32)}, 5);
    EXPECT_TRUE(
        has(denied(link, send(), IBV_WC_REM_INV_REQ_ERR, SWROCE_REASON_RECEIVE_TOO_SHORT),
            "ended receive 0x5 with local-length: at least 64 bytes came for a receive of 32"));
    EXPECT_TRUE(failed_for(link.b.next(), IBV_WC_LOC_LEN_ERR, SWROCE_REASON_RECEIVE_TOO_SHORT));
}

TEST_F(WhyRefused, EndsDifferInMtu) {
    const Options large = {.mtu = IBV_MTU_4096};

    EXPECT_TRUE(has(denied(Link(near, {}, far, large), write(8192), IBV_WC_REM_INV_REQ_ERR,
                           SWROCE_REASON_SENDER_MTU_SMALLER),
                    "of 1024 bytes, and the receiver's path_mtu is 4096"));
    EXPECT_TRUE(has(denied(Link(near, large, far, {}), write(8192), IBV_WC_REM_INV_REQ_ERR,
                           SWROCE_REASON_SENDER_MTU_LARGER),
                    "has 4096 bytes, and the receiver's path_mtu is 1024"));
    EXPECT_TRUE(failed_for(Link(near, {}, far, large).a.run(read(8192)), IBV_WC_BAD_RESP_ERR,
                           SWROCE_REASON_SENDER_MTU_LARGER));
}

TEST_F(WhyRefused, UnalignedAtomic) {
    const Request request = {
        .opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .sges = {local.sge(0, 8)}, .remote = remote.at(4)};

    EXPECT_TRUE(has(
        denied(Link(near, far), request, IBV_WC_REM_INV_REQ_ERR, SWROCE_REASON_UNALIGNED_ATOMIC),
        "4 bytes past"));
}

TEST_F(WhyRefused, CqOverrun) {
    const Completions few(near.context(), 4);
    const Link link(near, {.completions = &few}, far, {});

    for (int i = 0; i < 32; i++) link.a.post(write());
    ASSERT_TRUE(eventually([&] { return link.a.state() == IBV_QPS_ERR; }));
    EXPECT_TRUE(has(why(link.a), "failed: its CQ of 4 entries was full [cq-overrun]"));
}

TEST_F(WhyRefused, DatagramsThatAreDropped) {
    const Link link(near, far, {.type = IBV_QPT_UD});
    const Ah ah = near.address_of(far.gid(Family::kIpv4));
    Request request = {.sges = {local.sge(0, 64)}, .ah = ah.get(), .qpn = link.b.number()};

    ASSERT_TRUE(succeeded(link.a.run(request), IBV_WC_SEND));
    request.qkey = 7;
    ASSERT_TRUE(succeeded(link.a.run(request), IBV_WC_SEND));

    const std::string said = why(link.b);
    EXPECT_TRUE(has(said, "from 192.0.2.1: the receiver had no receive posted [no-receive]"));
    EXPECT_TRUE(has(said, "has Q_Key 0x7, and the QP " + hex(kQkey)));
}

}  // namespace
}  // namespace verbs
