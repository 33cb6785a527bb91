// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "common.h"
#include "net/routing.h"
#include "net/rx.h"

/* net/rx.c and net/address.c link against these, which the reader never calls. */
void swr_routes_invalidate(void)
{
}

void swr_rx_deliver(struct swr_rx *rx)
{
}

bool swr_rx_would_recurse(void)
{
	return false;
}

/* The first is empty, as is the head of an skb that holds only headers. */
static const u32 sizes[] = { 0, 1, 11, 0, 0, 64, 3, 2, 47 };
#define TOTAL 128

/* Each piece, and the list itself, is an allocation, so KASAN sees an overrun. */
static struct swr_reader fragments(struct kunit *test, const u8 *image)
{
	struct kvec *pieces = alloc_zeroed(test, ARRAY_SIZE(sizes) * sizeof(*pieces));

	for (int i = 0; i < ARRAY_SIZE(sizes); image += sizes[i++]) {
		pieces[i] = (struct kvec){ alloc_zeroed(test, sizes[i] ?: 1), sizes[i] };
		memcpy(pieces[i].iov_base, image, sizes[i]);
	}
	return (struct swr_reader){ .piece = pieces };
}

static u32 contiguous_from(u32 at)
{
	u32 end = 0;

	for (int i = 0; end <= at; i++)
		end += sizes[i];
	return end - at;
}

static void next_gives_the_longest_runs(struct kunit *test)
{
	const u8 *image = alloc_filled(test, TOTAL, 1);
	struct swr_reader start = fragments(test, image);

	for (u32 step = 1; step <= TOTAL; step++) {
		struct swr_reader reader = start;

		for (u32 at = 0, n; at < TOTAL; at += n) {
			const u8 *run;

			n = step;
			run = swr_reader_next(&reader, &n);
			KUNIT_ASSERT_EQ(test, n, min(step, contiguous_from(at)));
			ASSERT_SAME_BYTES(test, run, image + at, n, "%u at %u", n, at);
		}
	}
}

static void copy_takes_any_range(struct kunit *test)
{
	const u8 *image = alloc_filled(test, TOTAL, 2);
	struct swr_reader reader = fragments(test, image);
	u8 got[TOTAL + 1];

	for (reader.offset = 0; reader.offset <= TOTAL; reader.offset++) {
		for (u32 n = 0; reader.offset + n <= TOTAL; n++) {
			memset(got, 0x5a, n + 1);
			swr_reader_copy(reader, got, n);
			ASSERT_SAME_BYTES(test, got, image + reader.offset, n, "%u at %u", n,
					  reader.offset);
			KUNIT_ASSERT_EQ(test, got[n], 0x5a);
		}
	}
}

static void peek_copies_only_across_fragments_and_stays(struct kunit *test)
{
	const u8 *image = alloc_filled(test, TOTAL, 3);
	struct swr_reader start = fragments(test, image);
	u8 spare[TOTAL];

	for (u32 at = 0; at < TOTAL; at++) {
		struct swr_reader reader = { start.piece, at };

		for (u32 n = 1; at + n <= TOTAL; n++) {
			const u8 *bytes = swr_reader_peek(&reader, n, spare);

			ASSERT_SAME_BYTES(test, bytes, image + at, n, "%u at %u", n, at);
			KUNIT_ASSERT_EQ(test, bytes == spare, n > contiguous_from(at));
		}
	}
}

static void batch_splits_into_segments(struct kunit *test)
{
	const u8 *image = alloc_filled(test, TOTAL, 4);
	struct swr_reader start = fragments(test, image);
	struct swr_rx *rx = alloc_zeroed(test, sizeof(*rx));
	u8 spare[TOTAL];

	for (u32 segment = 1; segment <= TOTAL; segment++) {
		u32 count = 0;

		rx->at = start;
		rx->segment = segment;
		rx->size = segment;
		rx->left = TOTAL - segment;
		rx->ip_id = 0xfffe;
		do {
			u32 at = count * segment;

			KUNIT_ASSERT_LT(test, at, TOTAL);
			KUNIT_ASSERT_EQ(test, rx->size, min(segment, TOTAL - at));
			KUNIT_ASSERT_EQ(test, rx->ip_id, (u16)(0xfffe + count));
			ASSERT_SAME_BYTES(test, swr_reader_peek(&rx->at, rx->size, spare),
					  image + at, rx->size, "%u at %u", segment, at);
			count++;
		} while (swr_rx_next(rx));
		KUNIT_ASSERT_EQ(test, count, DIV_ROUND_UP(TOTAL, segment));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(next_gives_the_longest_runs),
	KUNIT_CASE(copy_takes_any_range),
	KUNIT_CASE(peek_copies_only_across_fragments_and_stays),
	KUNIT_CASE(batch_splits_into_segments),
	{}
};

static struct kunit_suite suite = { .name = "swroce_rx", .test_cases = cases };
kunit_test_suite(suite);
