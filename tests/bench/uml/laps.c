// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Measures as it loads, and leaves the results in its parameters. A shared CPU
 * changes its speed within seconds, so the two carriers alternate in short laps.
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/sched.h>

#include "meter.h"

#define MAX_LAPS 256

struct work work = { .verb = "write", .size = SZ_64K, .depth = 16, .mtu = 4096 };
module_param_string(verb, work.verb, sizeof(work.verb), 0);
module_param_named(size, work.size, uint, 0);
module_param_named(depth, work.depth, uint, 0);
module_param_named(mtu, work.mtu, uint, 0);
module_param_named(span, work.span, uint, 0);
module_param_named(list, work.list, bool, 0);

static uint operations = 256, laps = 41;
module_param(operations, uint, 0);
module_param(laps, uint, 0);

/* Nanoseconds for a message in each lap. */
static uint tcp_ns[MAX_LAPS], rdma_ns[MAX_LAPS];
module_param_array(tcp_ns, uint, &laps, 0444);
module_param_array(rdma_ns, uint, &laps, 0444);

/* The wall clock around the last lap of each, for a profile. */
static u64 tcp_window[2], rdma_window[2];
module_param_array(tcp_window, ullong, NULL, 0444);
module_param_array(rdma_window, ullong, NULL, 0444);

static int allocate(void)
{
	for (u32 i = 0; i < ENDS * chunk_count(); i++) {
		work.chunks[i % ENDS][i / ENDS] = alloc_pages_exact(CHUNK, GFP_KERNEL);
		if (!work.chunks[i % ENDS][i / ENDS])
			return -ENOMEM;
	}
	return 0;
}

static void release(void)
{
	for (u32 i = 0; i < ENDS * chunk_count() && work.chunks[i % ENDS][i / ENDS]; i++)
		free_pages_exact(work.chunks[i % ENDS][i / ENDS], CHUNK);
}

/* Makes the two buffers differ, and carries every byte of one to the other. */
static int verify(const struct carrier *carrier)
{
	u32 length = min_t(u32, work.span, CHUNK), i;
	int err;

	for (i = 0; i < ENDS * chunk_count(); i++) {
		u64 *words = (u64 *)work.chunks[i % ENDS][i / ENDS], word = get_random_u64();

		for (u32 at = 0; at < length / sizeof(word); at++)
			words[at] = word += GOLDEN_RATIO_64;
	}
	err = carrier->run(work.span / work.size);
	for (i = 0; i < chunk_count() && !err; i++)
		if (memcmp(work.chunks[NEAR][i], work.chunks[FAR][i], length))
			err = -EBADMSG;
	return err;
}

/* The other carrier has had the caches, so a lap begins with some messages that do not count. */
static int lap(const struct carrier *carrier, uint *ns, u64 *window)
{
	int err = carrier->run(operations / 4);

	window[0] = ktime_get_real_ns();
	err = err ?: carrier->run(operations);
	window[1] = ktime_get_real_ns();
	*ns = (window[1] - window[0]) / operations;
	cond_resched();
	return err;
}

static int measure(void)
{
	int err = tcp_carrier.open() ?: rdma_carrier.open();

	/* Windows and socket buffers grow to their size. */
	err = err ?: tcp_carrier.run(4096) ?: rdma_carrier.run(4096);
	for (u32 i = 0; i < laps && !err; i++)
		err = lap(&tcp_carrier, &tcp_ns[i], tcp_window) ?:
		      lap(&rdma_carrier, &rdma_ns[i], rdma_window);
	err = err ?: verify(&tcp_carrier) ?: verify(&rdma_carrier);

	rdma_carrier.close();
	tcp_carrier.close();
	return err;
}

static int __init meter_init(void)
{
	int err;

	work.span = work.span ?: work.size * work.depth;
	if (!is_power_of_2(work.size) || !is_power_of_2(work.span) || work.size > CHUNK ||
	    work.span < work.size || work.span > MAX_CHUNKS * CHUNK ||
	    !in_range(work.depth, 1, MAX_DEPTH) || !operations || laps > MAX_LAPS)
		return -EINVAL;

	err = allocate() ?: measure();
	release();
	return err;
}

static void __exit meter_exit(void)
{
}

module_init(meter_init);
module_exit(meter_exit);
MODULE_DESCRIPTION("Times an RDMA device against TCP");
MODULE_LICENSE("Dual BSD/GPL");
