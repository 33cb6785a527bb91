// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The requests in flight that a plain ACK cannot answer: atomics, and the pieces
 * that READs are cut into so that the window governs their responses.
 *
 * A resend must not reach past the end of the request that the responder
 * remembers, and any copy that we sent may be the one that it saw first. So a
 * border, once used, stays until the responses have passed it. Asking again for
 * less than before is a split, and adds one.
 */
#include "transport/parts.h"

static u32 *end_at(const struct swr_reads *reads, u32 i)
{
	return &reads->ends[(reads->first + i) % SWR_MAX_RD_ATOMIC];
}

/* How many responses are due from @psn to the next border. */
u32 swr_reads_rest(const struct swr_reads *reads, u32 psn)
{
	u32 i = 0;

	while (i + 1 < reads->count && !swr_before(psn, *end_at(reads, i)))
		i++;
	return *end_at(reads, i) - psn;
}

/* Shortens the oldest request, from @psn on, to @packets if it can. Returns its length. */
u32 swr_reads_split(struct swr_reads *reads, u32 psn, u32 packets)
{
	u32 rest = swr_reads_rest(reads, psn);

	if (packets >= rest || reads->count == SWR_MAX_RD_ATOMIC)
		return rest;
	reads->first--;
	reads->count++;
	reads->splits++;
	*end_at(reads, 0) = psn + packets;
	return packets;
}
