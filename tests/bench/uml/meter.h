/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The native meter: one kind of message, carried in turn by TCP and by an RC connection. */
#ifndef METER_H
#define METER_H

#include <linux/sizes.h>
#include <linux/types.h>

/* Buffers come in chunks, which no message crosses. */
#define CHUNK		SZ_1M
#define MAX_CHUNKS	128
#define MAX_DEPTH	64

/* The near end has veth0 and 192.0.2.1, and the far end veth1 and 192.0.2.2. */
enum { NEAR, FAR, ENDS };

struct work {
	char verb[8];
	u32 size;
	u32 depth;
	u32 mtu;
	u32 span;		/* of each buffer, through which messages go in rotation */
	bool list;		/* requests are posted together, not one by one */
	u8 *chunks[ENDS][MAX_CHUNKS];
};

extern struct work work;

/* These return 0 or an errno. A run ends with all of its messages delivered. */
struct carrier {
	int (*open)(void);
	int (*run)(u32 messages);
	void (*close)(void);	/* also after an open() that failed */
};

extern const struct carrier tcp_carrier, rdma_carrier;

static inline __be32 address_of(int end)
{
	return cpu_to_be32(0xc0000201 + end);
}

static inline u32 chunk_count(void)
{
	return (work.span + CHUNK - 1) / CHUNK;
}

#endif
