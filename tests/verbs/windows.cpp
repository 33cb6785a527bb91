// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Memory windows and invalidation.
#include "fixture.h"

namespace verbs {
namespace {

using Mw = Owned<ibv_mw, ibv_dealloc_mw>;

// The windows open bytes 1000 to 1999 of a region that has no remote rights of its own.
class Windows : public VerbsTest {
protected:
    static constexpr unsigned kReadWrite = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;

    Mw window(ibv_mw_type type) const {
        return Mw(check(ibv_alloc_mw(far.pd(), type), "ibv_alloc_mw"));
    }

    ibv_mw_bind_info range(unsigned access = kReadWrite) const {
        return {hidden.mr.get(), hidden.address(1000), 1000, access};
    }

    ibv_wc bind_type1(const Mw& mw, const ibv_mw_bind_info& info) const {
        ibv_mw_bind bind = {.send_flags = IBV_SEND_SIGNALED, .bind_info = info};

        check(ibv_bind_mw(link.b.qp(), mw.get(), &bind), "ibv_bind_mw");
        return link.b.next();
    }

    ibv_wc bind_type2(const Mw& mw, uint32_t rkey, const ibv_mw_bind_info& info) const {
        ibv_send_wr wr = {.opcode = IBV_WR_BIND_MW, .send_flags = IBV_SEND_SIGNALED};
        ibv_send_wr* bad = nullptr;

        wr.bind_mw = {mw.get(), rkey, info};
        check(ibv_post_send(link.b.qp(), &wr, &bad), "ibv_post_send");
        return link.b.next();
    }

    void expect_open(const Link& over, Remote start) const {
        fill(local.part(0, 1000));
        ASSERT_TRUE(succeeded(over.a.run(write_to(start, 1000)), IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(same(local.part(0, 1000), hidden.part(1000, 1000)));
    }

    void expect_shut(const Link& over, Remote start, size_t size = 1000) const {
        const std::vector<uint8_t> before(hidden.all().begin(), hidden.all().end());

        fill(local.part(0, size));
        EXPECT_TRUE(failed(over.a.run(write_to(start, size)), IBV_WC_REM_ACCESS_ERR));
        EXPECT_TRUE(std::equal(before.begin(), before.end(), hidden.all().begin()));
    }

    Remote through(uint32_t rkey) const { return {hidden.address(1000), rkey}; }

    Region hidden{far.pd(), 4 * kKiB, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND};
    Link link{near, far};
};

TEST_F(Windows, Type1OpensItsRangeToEveryQpOfThePd) {
    const Mw mw = window(IBV_MW_TYPE_1);

    ASSERT_TRUE(succeeded(bind_type1(mw, range()), IBV_WC_BIND_MW));
    expect_open(link, through(mw->rkey));
    expect_open(Link(near, far), through(mw->rkey));
    expect_shut(Link(near, far), through(mw->rkey), 1001);
    expect_shut(Link(near, far), {hidden.address(999), mw->rkey});
    expect_shut(Link(near, far), through(hidden.mr->rkey));
    ASSERT_EQ(ibv_dereg_mr(hidden.mr.get()), EBUSY);
}

TEST_F(Windows, Type1RebindRevokesTheOldKey) {
    const Mw mw = window(IBV_MW_TYPE_1);

    ASSERT_TRUE(succeeded(bind_type1(mw, range()), IBV_WC_BIND_MW));
    const uint32_t old_key = mw->rkey;
    ASSERT_TRUE(succeeded(bind_type1(mw, range(IBV_ACCESS_REMOTE_READ)), IBV_WC_BIND_MW));
    expect_shut(Link(near, far), through(old_key));
    expect_shut(Link(near, far), through(mw->rkey));

    fill(hidden.all());
    ASSERT_TRUE(succeeded(link.a.run({.opcode = IBV_WR_RDMA_READ,
                                      .sges = {local.sge(0, 1000)},
                                      .remote = through(mw->rkey)}),
                          IBV_WC_RDMA_READ));
    EXPECT_TRUE(same(local.part(0, 1000), hidden.part(1000, 1000)));
}

TEST_F(Windows, Type1OfNoLengthIsUnbound) {
    const Mw mw = window(IBV_MW_TYPE_1);

    ASSERT_TRUE(succeeded(bind_type1(mw, range()), IBV_WC_BIND_MW));
    ASSERT_TRUE(succeeded(bind_type1(mw, {}), IBV_WC_BIND_MW));
    expect_shut(link, through(mw->rkey));
    hidden.mr.reset();
}

TEST_F(Windows, DeallocationShutsThem) {
    Mw mw = window(IBV_MW_TYPE_1);

    ASSERT_TRUE(succeeded(bind_type1(mw, range()), IBV_WC_BIND_MW));
    const uint32_t rkey = mw->rkey;
    mw.reset();
    expect_shut(link, through(rkey));
}

TEST_F(Windows, BindStaysInsideTheRegion) {
    ibv_mw_bind_info beyond = range();

    beyond.length = 4 * kKiB;
    EXPECT_TRUE(failed(bind_type1(window(IBV_MW_TYPE_1), beyond), IBV_WC_MW_BIND_ERR));
}

TEST_F(Windows, BindNeedsTheRegionsConsent) {
    const Region unwilling(far.pd(), 64, IBV_ACCESS_LOCAL_WRITE);

    EXPECT_TRUE(failed(bind_type1(window(IBV_MW_TYPE_1),
                                  {unwilling.mr.get(), unwilling.address(), 64, kReadWrite}),
                       IBV_WC_MW_BIND_ERR));
}

TEST_F(Windows, Type2ServesOneQpAndBindsOnce) {
    const Mw mw = window(IBV_MW_TYPE_2);
    const uint32_t rkey = ibv_inc_rkey(mw->rkey);

    ASSERT_TRUE(succeeded(bind_type2(mw, rkey, range()), IBV_WC_BIND_MW));
    expect_open(link, through(rkey));
    expect_shut(Link(near, far), through(rkey));
    EXPECT_TRUE(failed(bind_type2(mw, ibv_inc_rkey(rkey), range()), IBV_WC_MW_BIND_ERR));
}

TEST_F(Windows, Type2InvalidatedLocallyAndBoundFromZero) {
    const Mw mw = window(IBV_MW_TYPE_2);
    const uint32_t first = ibv_inc_rkey(mw->rkey);
    const uint32_t second = ibv_inc_rkey(first);

    ASSERT_TRUE(succeeded(bind_type2(mw, first, range()), IBV_WC_BIND_MW));
    ASSERT_TRUE(
        succeeded(link.b.run({.opcode = IBV_WR_LOCAL_INV, .immediate = first}), IBV_WC_LOCAL_INV));
    ASSERT_TRUE(succeeded(bind_type2(mw, second, range(kReadWrite | IBV_ACCESS_ZERO_BASED)),
                          IBV_WC_BIND_MW));
    expect_open(link, {0, second});
    expect_shut(link, through(first));
}

TEST_F(Windows, Type2InvalidatedByASend) {
    const Mw mw = window(IBV_MW_TYPE_2);
    const uint32_t rkey = ibv_inc_rkey(mw->rkey);

    ASSERT_TRUE(succeeded(bind_type2(mw, rkey, range()), IBV_WC_BIND_MW));
    fill(local.all());
    link.b.receive({remote.sge()});
    ASSERT_TRUE(succeeded(
        link.a.run(
            {.opcode = IBV_WR_SEND_WITH_INV, .sges = {local.sge(0, 3000)}, .immediate = rkey}),
        IBV_WC_SEND));

    const ibv_wc wc = link.b.next();
    ASSERT_TRUE(succeeded(wc, IBV_WC_RECV));
    EXPECT_TRUE(wc.wc_flags & IBV_WC_WITH_INV);
    EXPECT_EQ(wc.invalidated_rkey, rkey);
    EXPECT_TRUE(same(local.part(0, 3000), remote.part(0, 3000)));
    expect_shut(link, through(rkey));
}

TEST_F(Windows, PeerCannotInvalidateAnOrdinaryRegion) {
    link.b.receive({});
    EXPECT_NE(link.a.run({.opcode = IBV_WR_SEND_WITH_INV, .immediate = remote.mr->rkey}).status,
              IBV_WC_SUCCESS);
    transfer(Link(near, far), IBV_WR_RDMA_WRITE, 64);
}

}  // namespace
}  // namespace verbs
