// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// How the provider fits the libibverbs that is installed, and what it says when it does not fit.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "context.h"
#include "cq.h"
#include "operations.h"
#include "pd.h"
#include "send.h"

namespace swroce {

// Stands for a libibverbs that has given up one slot of the table. The linker puts it in between.
void real_set_operations(void*, const lib::Slot*) __asm__("__real_verbs_set_ops");
void set_operations(void*, const lib::Slot*) __asm__("__wrap_verbs_set_ops");

namespace {
int lost_slot = Probe::kNotFound;
}

void set_operations(void* context, const lib::Slot* table) {
    Table copy;

    std::copy_n(table, std::size(copy), std::begin(copy));
    if (lost_slot != Probe::kNotFound) copy[lost_slot] = nullptr;
    real_set_operations(context, copy);
}

namespace {

TEST(Library, HasASlotForEveryVerb) {
    ASSERT_NE(bound_operations(), nullptr);
}

// A context like the provider's own, but with no kernel behind it.
TEST(Library, PublicCallsReachTheProvider) {
    static constexpr lib::Driver kDriver = {.open = [](ibv_device* device, int fd, void*) {
        const Operations& operations = *bound_operations();
        void* allocation =
            lib::new_context(device, fd, operations.context_offset + sizeof(Context), 0, 0);

        reinterpret_cast<Context*>(static_cast<char*>(allocation) + operations.context_offset)
            ->allocation = allocation;
        lib::set_operations(allocation, operations.table);
        return allocation;
    }};
    lib::Device device = {.driver = &kDriver, .references = 1};
    ibv_context* context = ibv_open_device(&device.ibv);
    ibv_cq_init_attr_ex bad_cq = {.cqe = 1, .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD};

    ASSERT_NE(context, nullptr);
    EXPECT_EQ(context->ops.post_send, post_send);
    EXPECT_EQ(context->ops.poll_cq, poll_cq);

    ibv_pd* pd = ibv_import_pd(context, 42);
    ASSERT_NE(pd, nullptr);
    EXPECT_EQ(pd->handle, 42U);
    ibv_unimport_pd(pd);

    // The library's own answer, for a verb that a provider lacks, is EOPNOTSUPP.
    EXPECT_EQ(ibv_create_cq_ex(context, &bad_cq), nullptr);
    EXPECT_EQ(errno, EINVAL);

    EXPECT_EQ(device.references, 2);
    ibv_close_device(context);
    EXPECT_EQ(device.references, 1);
}

TEST(Library, VerbWithNoSlotOrASharedOneIsAMisfit) {
    for (const int slot : {Probe::kNotFound, 3}) {
        Operations operations = {};

        operations.bind("first", 3, post_send);
        EXPECT_EQ(operations.misfit, nullptr);
        operations.bind("second", slot, poll_cq);
        EXPECT_STREQ(operations.misfit, "second");
        EXPECT_EQ(operations.table[3], reinterpret_cast<lib::Slot>(post_send));
    }
}

TEST(Library, ProbeFindsNoSlotForWhatIsNoMarker) {
    const Probe probe;

    EXPECT_EQ(Probe::slot_of(post_send), Probe::kNotFound);
    EXPECT_EQ(Probe::slot_reached_by([] {}), Probe::kNotFound);
    EXPECT_EQ(Probe::slot_reached_by([&] { ibv_alloc_pd(probe.context()); }),
              Probe::slot_of(probe.context()->ops._compat_alloc_pd));
}

[[noreturn]] void open_without_a_slot_for_post_send() {
    ibv_device device = {.name = "swr9"};

    lost_slot = Probe::slot_of(Probe().context()->ops.post_send);
    _exit(open_context(&device, -1, nullptr) ? 0 : errno);
}

TEST(Library, OfAnUnknownLayoutGetsOneLine) {
    // A new process, because a provider that has found its slots does not look again.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(open_without_a_slot_for_post_send(), testing::ExitedWithCode(EPROTONOSUPPORT),
                "^swroce: this libibverbs has no place for the provider's post_send; "
                "a newer swroce is needed\n$");
}

TEST(Module, OfAnotherAbiGetsOneLine) {
    ibv_device device = {.name = "swr9"};

    snprintf(device.dev_path, sizeof(device.dev_path), "%sswroce-XXXXXX",
             testing::TempDir().c_str());
    ASSERT_NE(mkdtemp(device.dev_path), nullptr);
    std::ofstream(std::string(device.dev_path) + "/abi_version") << "77\n";

    testing::internal::CaptureStderr();
    EXPECT_EQ(open_context(&device, -1, nullptr), nullptr);
    EXPECT_EQ(errno, EPROTONOSUPPORT);
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "swroce: swr9: the module has ABI version 77 and the provider " +
                  std::to_string(SWROCE_ABI_VERSION) + "; install both from one release\n");
    std::filesystem::remove_all(device.dev_path);
}

}  // namespace
}  // namespace swroce
