// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Programs poll the end of a WRITE for a flag, and clear it. A watchpoint counts the stores. */
#include <linux/hw_breakpoint.h>

#include "ulp.h"

#define LAST_WORD 2040

static void count_store(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	atomic_inc(event->overflow_handler_context);
}

static void unwatch(void *events)
{
	unregister_wide_hw_breakpoint((struct perf_event * __percpu *)events);
}

static atomic_t *watch(struct kunit *test, const u8 *byte)
{
	atomic_t *stores = alloc_zeroed(test, sizeof(*stores));
	struct perf_event * __percpu *events;
	struct perf_event_attr attr;

	hw_breakpoint_init(&attr);
	attr.bp_addr = (uintptr_t)byte;
	attr.bp_len = HW_BREAKPOINT_LEN_1;
	attr.bp_type = HW_BREAKPOINT_W;
	events = register_wide_hw_breakpoint(&attr, count_store, stores);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, (void __force *)events);
	at_end(test, unwatch, (void __force *)events);
	return stores;
}

/* Each WRITE covers the watched byte, and ends up to seven bytes after it. */
static void write_each_end(struct end *a, struct end *b)
{
	static const u32 sizes[] = { 1, 2, 3, 4, 7, 8, 9, 64, 1027 };
	atomic_t *stores = watch(a->test, b->buffer + LAST_WORD);

	b->pd = ulp_pd(b, IB_PD_UNSAFE_GLOBAL_RKEY);
	ulp_connect(a, b, IB_QPT_RC);
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		u32 size = sizes[i];

		for (u32 tail = 1; tail <= min(size % 1024, 8U); tail++) {
			u32 at = LAST_WORD + tail - size;

			ulp_rdma(a, IB_WR_RDMA_WRITE, ulp_sge(a, SZ_4K + tail, size),
				 ulp_address(b, at), b->pd->unsafe_global_rkey, IB_WC_SUCCESS);
			KUNIT_EXPECT_EQ_MSG(a->test, atomic_xchg(stores, 0), 1, "%u bytes at %u",
					    size, at);
			ulp_copied(b, at, a, SZ_4K + tail, size);
			ASSERT_SAME_BYTES(a->test, b->buffer, b->model, SZ_4K, "the target");
		}
	}
}

static void last_bytes_of_a_packet_are_stored_once(struct kunit *test)
{
	write_each_end(end_a(test), end_b(test));
}

static void last_bytes_of_a_direct_copy_are_stored_once(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);

	b->device = a->device;
	b->cq = ulp_cq(b, NULL, NULL, 0);
	b->gid = a->gid;
	b->gid_index = a->gid_index;
	write_each_end(a, b);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(last_bytes_of_a_packet_are_stored_once),
	KUNIT_CASE(last_bytes_of_a_direct_copy_are_stored_once),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_flag",
	.init = ulp_init,
	.test_cases = cases,
};

kunit_test_suite(suite);
