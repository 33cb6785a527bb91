// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Importing a device, a PD and a region.
#include <unistd.h>

#include "fixture.h"

namespace verbs {
namespace {

class Import : public VerbsTest {
protected:
    template <class T>
    using Imported = std::unique_ptr<T, void (*)(T*)>;

    Context context{check(ibv_import_device(dup(far.context()->cmd_fd)), "ibv_import_device")};
    Imported<ibv_pd> pd{check(ibv_import_pd(context.get(), far.pd()->handle), "ibv_import_pd"),
                        ibv_unimport_pd};
    Completions queue{context.get(), 8};
    Link link{near, {}, far, {.pd = pd.get(), .completions = &queue}};
};

TEST_F(Import, RegionKeepsItsKeysAndOutlivesTheImport) {
    Imported<ibv_mr> mr(check(ibv_import_mr(pd.get(), remote.mr->handle), "ibv_import_mr"),
                        ibv_unimport_mr);

    EXPECT_EQ(mr->lkey, remote.mr->lkey);
    EXPECT_EQ(mr->rkey, remote.mr->rkey);
    EXPECT_EQ(mr->length, kRegionSize);
    mr.reset();
    for (const ibv_wr_opcode opcode : kDataOpcodes) transfer(link, opcode, 3000);
}

TEST_F(Import, UnknownRegionIsRefused) {
    EXPECT_NE(error_of(ibv_import_mr(pd.get(), 0xfffff)), 0);
}

TEST_F(Import, EventsGoToTheImporter) {
    ibv_async_event event = {};

    ASSERT_TRUE(failed(link.a.run(write_to({0, 0})), IBV_WC_REM_ACCESS_ERR));
    await_readable(context->async_fd, "waiting for the event");
    ASSERT_EQ(ibv_get_async_event(context.get(), &event), 0);
    ibv_ack_async_event(&event);
    EXPECT_EQ(event.element.qp, link.b.qp());
    EXPECT_FALSE(far.has_event());
}

}  // namespace
}  // namespace verbs
