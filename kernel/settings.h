/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What an administrator can tune on one device. Any value may change at any
 * time, within its range, so read each with swr_setting().
 */
#ifndef SWR_SETTINGS_H
#define SWR_SETTINGS_H

#include "pure.h"

enum swr_gso { SWR_GSO_AUTO, SWR_GSO_ALWAYS, SWR_GSO_NEVER };

struct swr_settings {
	/* Congestion */
	u32 ecn;
	u32 cnp_interval_us;
	u32 cnp_dscp;
	u32 cnp_priority;
	u32 rate_period_us;
	u32 alpha_shift;	/* DCQCN's g is 2 to the minus this */
	u32 min_rate_mbps;
	u32 max_window;		/* in packets */
	u32 queue_kib;		/* that one QP may have in the host's qdiscs */

	/* Loss */
	u32 min_probe_us;	/* 0: no probes */
	u32 hold_qp_kib;	/* received past a gap */
	u32 hold_device_kib;

	/* Speed */
	u32 gso;		/* enum swr_gso */
	u32 direct;		/* copy straight between QPs of one host */
	u32 linger_us;		/* 0: every post to an idle QP rings the doorbell */
	u32 poll_ms;		/* 0: no polling mode */

	u32 strict;		/* for the QPs and regions that are made from now on */
};

#define SWR_MAX_WINDOW 262144

static inline struct swr_settings swr_default_settings(void)
{
	struct swr_settings defaults = {
		.ecn = 1,
		.cnp_interval_us = 50,
		.cnp_dscp = 48,
		.cnp_priority = 6,
		.rate_period_us = 55,
		.alpha_shift = 5,
		.min_rate_mbps = 1,
		.max_window = SWR_MAX_WINDOW,
		.queue_kib = 1024,
		.min_probe_us = 500,
		.hold_qp_kib = 4096,
		.hold_device_kib = 65536,
		.gso = SWR_GSO_AUTO,
		.direct = 1,
		.linger_us = 20,
		.poll_ms = 0,
		.strict = 0,
	};

	return defaults;
}

#define swr_setting(settings, field) READ_ONCE((*(settings)).field)

#endif
