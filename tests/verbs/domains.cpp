// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Parent and thread domains.
#include "fixture.h"

namespace verbs {
namespace {

class Domains : public VerbsTest {
protected:
    ibv_td_init_attr td_attr = {};
    Owned<ibv_td, ibv_dealloc_td> td{check(ibv_alloc_td(near.context(), &td_attr), "ibv_alloc_td")};
    ibv_parent_domain_init_attr attr = {.pd = near.pd(), .td = td.get()};
    Pd parent{check(ibv_alloc_parent_domain(near.context(), &attr), "ibv_alloc_parent_domain")};
};

TEST_F(Domains, ParentStandsForItsPd) {
    const Completions queue(
        near.context(),
        {.cqe = 8, .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD, .parent_domain = parent.get()});
    const Link link(near, {.pd = parent.get(), .completions = &queue}, far, {});
    const Region region(parent.get(), 3000);

    for (const ibv_wr_opcode opcode : kDataOpcodes) transfer(link, opcode, 3000);

    fill(region.all());
    ASSERT_TRUE(succeeded(
        Link(near, far).a.run(
            {.opcode = IBV_WR_RDMA_WRITE, .sges = {region.sge()}, .remote = remote.at(0)}),
        IBV_WC_RDMA_WRITE));
    EXPECT_TRUE(same(region.all(), remote.part(0, 3000)));
}

// With a lock, this post would wait for the open batch for ever.
TEST_F(Domains, ThreadDomainTakesNoLock) {
    const Link link(near, {.wr_calls = IBV_QP_EX_WITH_SEND, .pd = parent.get()}, far, {});
    ibv_qp_ex* qp = ibv_qp_to_qp_ex(link.a.qp());

    ibv_wr_start(qp);
    transfer(link, IBV_WR_SEND, 64);
    ibv_wr_abort(qp);
}

TEST_F(Domains, OutliveWhatWasMadeInThem) {
    const Endpoint user(near, {.pd = parent.get()});

    ASSERT_EQ(ibv_dealloc_pd(parent.get()), EBUSY);
    ASSERT_EQ(ibv_dealloc_td(td.get()), EBUSY);
}

TEST_F(Domains, ParentNeedsAPlainPdOfItsContext) {
    for (ibv_pd* pd : {static_cast<ibv_pd*>(nullptr), parent.get(), far.pd()}) {
        attr.pd = pd;
        EXPECT_EQ(error_of(ibv_alloc_parent_domain(near.context(), &attr)), EINVAL);
    }
}

}  // namespace
}  // namespace verbs
