/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What is known of whether batches get through to a peer. batching.c learns it. */
#ifndef SWR_DATAPATH_BATCHING_H
#define SWR_DATAPATH_BATCHING_H

#include "transport/conn.h"

/* With so many batches lost in a row, they count as not getting through. */
#define SWR_BATCH_STRIKES 4

/* A QP has one for its own path, and shares one with all QPs to its peer. */
struct swr_record {
	bool proven;		/* the latest batch that was watched has arrived */
	u8 strikes;		/* the latest so many have not */
	u32 generation;		/* of the route, when @retry_at was set */
	unsigned long retry_at;	/* jiffies; counts only once the strikes are complete */
};

/* The first two packets of a batch. The fate of the second is that of the batch. */
struct swr_watch {
	enum { SWR_WATCH_NONE, SWR_WATCH_SENT, SWR_WATCH_FOLLOWED, SWR_WATCH_LOST } state:8;
	u8 strikes;		/* the peer's, when it was sent */
	u32 first;
	u32 second;
	unsigned long since;	/* jiffies, when it took this state */
};

struct swr_batching {
	struct swr_record own;
	struct swr_watch watches[SWR_NR_SIDES];
};

#endif
