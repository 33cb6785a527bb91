// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * FLUSH and ATOMIC WRITE at the responder. No kernel verb posts them, so the requester is a UDP
 * socket at swr0's address, and the answers are taken from swr0's netdev.
 */
#include <linux/crc32.h>
#include <linux/ipv6.h>
#include <linux/udp.h>
#include <linux/unaligned.h>
#include <rdma/ib_pack.h>

#include "ulp.h"

#define SOURCE_PORT	0xc123
#define REQUESTER_QPN	0xabcdef
#define PSN_MASK	0xffffff

#define NAK_INVALID	0x61
#define NAK_ACCESS	0x62
#define WHOLE_REGION	BIT(4)

struct bth {
	u8 opcode;
	u8 flags;
	__be16 pkey;
	__be32 qpn;
	__be32 psn;
};

struct reth {
	__be64 addr;
	__be32 rkey;
	__be32 length;
} __packed;

struct answer {
	struct ipv6hdr ip;
	struct udphdr udp;
	struct bth bth;
	u8 syndrome;
	u8 msn[3];
	u8 icrc[4];
};

struct requester {
	struct kunit *test;
	struct socket *socket;
	struct packet_type tap;
	struct answer answer;
	atomic_t answers;
	u32 psn;
};

static int on_frame(struct sk_buff *skb, struct net_device *netdev, struct packet_type *tap,
		    struct net_device *original)
{
	struct requester *r = container_of(tap, struct requester, tap);
	struct answer answer;

	if (skb->len == sizeof(answer) && !skb_copy_bits(skb, 0, &answer, sizeof(answer)) &&
	    answer.ip.nexthdr == IPPROTO_UDP && ntohl(answer.bth.qpn) == REQUESTER_QPN) {
		r->answer = answer;
		atomic_inc_return(&r->answers);
	}
	consume_skb(skb);
	return NET_RX_SUCCESS;
}

static void remove_tap(void *tap)
{
	dev_remove_pack(tap);
	dev_put(((struct packet_type *)tap)->dev);
}

KUNIT_DEFINE_ACTION_WRAPPER(close_socket, sock_release, struct socket *);

static struct sockaddr_in6 address_of(const struct end *end, u16 port)
{
	struct sockaddr_in6 address = { .sin6_family = AF_INET6, .sin6_port = htons(port) };

	memcpy(&address.sin6_addr, &end->gid, sizeof(end->gid));
	return address;
}

static void new_responder(struct requester *r)
{
	ulp_make_qp(end_b(r->test), IB_QPT_RC);
	ulp_start_qp(end_b(r->test), end_a(r->test), REQUESTER_QPN);
	r->psn = FIRST_PSN;
}

/* Over IPv6, where the ICRC covers no field that the stack chooses. */
static struct requester *new_requester(struct kunit *test)
{
	struct requester *r = alloc_zeroed(test, sizeof(*r));
	struct sockaddr_in6 address;

	r->test = test;
	ulp_use_address(end_a(test), true);
	ulp_use_address(end_b(test), true);
	address = address_of(end_a(test), SOURCE_PORT);
	ASSERT_OK(test, sock_create_kern(&init_net, AF_INET6, SOCK_DGRAM, 0, &r->socket));
	at_end(test, close_socket, r->socket);
	ASSERT_OK(test, kernel_bind(r->socket, (struct sockaddr *)&address, sizeof(address)));

	r->tap.type = htons(ETH_P_IPV6);
	r->tap.func = on_frame;
	r->tap.dev = dev_get_by_name(&init_net, "veth0");
	KUNIT_ASSERT_NOT_NULL(test, r->tap.dev);
	dev_add_pack(&r->tap);
	at_end(test, remove_tap, &r->tap);
	new_responder(r);
	return r;
}

/* IBA A17.3.3 */
static u32 icrc(struct kunit *test, const u8 *packet, u32 size)
{
	struct {
		u8 ones[8];
		struct ipv6hdr ip;
		struct udphdr udp;
		u8 bth[sizeof(struct bth)];
	} masked;

	memset(&masked, 0xff, sizeof(masked));
	masked.ip.version = 6;
	masked.ip.payload_len = htons(sizeof(masked.udp) + size + 4);
	masked.ip.nexthdr = IPPROTO_UDP;
	masked.ip.saddr = address_of(end_a(test), 0).sin6_addr;
	masked.ip.daddr = address_of(end_b(test), 0).sin6_addr;
	masked.udp.source = htons(SOURCE_PORT);
	masked.udp.dest = htons(ROCE_V2_UDP_DPORT);
	masked.udp.len = masked.ip.payload_len;
	memcpy(masked.bth, packet, sizeof(masked.bth));
	masked.bth[4] = 0xff;
	return ~crc32_le(crc32_le(~0, (u8 *)&masked, sizeof(masked)), packet + sizeof(masked.bth),
			 size - sizeof(masked.bth));
}

/* Returns 0 if the answer was an empty READ response, else the NAK's syndrome. */
static int request(struct requester *r, u8 opcode, const void *headers, u32 size)
{
	struct kunit *test = r->test;
	struct sockaddr_in6 to = address_of(end_b(test), ROCE_V2_UDP_DPORT);
	struct msghdr message = { .msg_name = &to, .msg_namelen = sizeof(to) };
	struct bth bth = {
		.opcode = opcode,
		.pkey = htons(0xffff),
		.qpn = htonl(end_b(test)->qp->qp_num),
		.psn = htonl(r->psn & PSN_MASK),
	};
	int before = atomic_read(&r->answers);
	u8 packet[64];
	struct kvec vector = { packet, sizeof(bth) + size + 4 };

	memcpy(packet, &bth, sizeof(bth));
	memcpy(packet + sizeof(bth), headers, size);
	put_unaligned_le32(icrc(test, packet, sizeof(bth) + size), packet + sizeof(bth) + size);
	KUNIT_ASSERT_EQ(test, kernel_sendmsg(r->socket, &message, &vector, 1, vector.iov_len),
			vector.iov_len);

	EVENTUALLY(test, atomic_read_acquire(&r->answers) > before);
	KUNIT_ASSERT_EQ(test, ntohl(r->answer.bth.psn) & PSN_MASK, r->psn & PSN_MASK);
	r->psn++;
	if (r->answer.syndrome >> 5 == 0) {
		KUNIT_ASSERT_EQ(test, r->answer.bth.opcode, IB_OPCODE_RC_RDMA_READ_RESPONSE_ONLY);
		return 0;
	}
	KUNIT_ASSERT_EQ(test, r->answer.bth.opcode, IB_OPCODE_RC_ACKNOWLEDGE);
	/* A NAK ends the connection. */
	new_responder(r);
	return r->answer.syndrome;
}

static struct reth reth_of(const struct ib_mr *mr, u32 offset, u32 length)
{
	return (struct reth){ cpu_to_be64(mr->iova + offset), htonl(mr->rkey), htonl(length) };
}

static int flush(struct requester *r, u32 feth, const struct ib_mr *mr, u32 offset, u32 length)
{
	struct {
		__be32 feth;
		struct reth reth;
	} headers = { htonl(feth), reth_of(mr, offset, length) };

	return request(r, IB_OPCODE_RC_FLUSH, &headers, sizeof(headers));
}

/* Writes the eight bytes at @from in a's buffer. */
static int write_atomically(struct requester *r, const struct ib_mr *mr, u32 offset, u32 from)
{
	struct {
		struct reth reth;
		u8 value[8];
	} headers = { reth_of(mr, offset, 8) };

	memcpy(headers.value, end_a(r->test)->buffer + from, 8);
	return request(r, IB_OPCODE_RC_ATOMIC_WRITE, &headers, sizeof(headers));
}

static void atomic_write_stores_its_bytes_once(struct kunit *test)
{
	struct requester *r = new_requester(test);
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_mr *mr = ulp_expose(b, 64, SZ_8K, READ_WRITE);

	KUNIT_EXPECT_TRUE(test, b->device->attrs.device_cap_flags & IB_DEVICE_ATOMIC_WRITE);
	for (u32 i = 0; i < 4; i++) {
		ASSERT_OK(test, write_atomically(r, mr, i * 2728, i));
		ulp_copied(b, 64 + i * 2728, a, i, 8);
	}
	/* A duplicate is answered again and not executed again. */
	r->psn--;
	ASSERT_OK(test, write_atomically(r, mr, 3 * 2728, 100));
	ulp_check_buffer(b);
}

static void atomic_write_needs_alignment_range_and_right(struct kunit *test)
{
	struct requester *r = new_requester(test);
	struct end *b = end_b(test);
	struct ib_mr *mr = ulp_expose(b, 0, 68, READ_WRITE);
	struct ib_mr *read_only = ulp_expose(b, 0, 64, IB_ACCESS_REMOTE_READ);

	KUNIT_EXPECT_EQ(test, write_atomically(r, mr, 4, 0), NAK_INVALID);
	KUNIT_EXPECT_EQ(test, write_atomically(r, mr, 64, 0), NAK_ACCESS);
	KUNIT_EXPECT_EQ(test, write_atomically(r, read_only, 0, 0), NAK_ACCESS);
	ulp_check_buffer(b);
}

static void flush_is_answered(struct kunit *test)
{
	struct requester *r = new_requester(test);
	struct end *b = end_b(test);
	struct ib_mr *mr = ulp_expose(b, 3, 10000, IB_ACCESS_FLUSH_GLOBAL);

	KUNIT_EXPECT_TRUE(test, b->device->attrs.device_cap_flags & IB_DEVICE_FLUSH_GLOBAL);
	/* Longer than the MTU, and yet each takes one PSN. */
	KUNIT_EXPECT_EQ(test, flush(r, IB_FLUSH_GLOBAL, mr, 0, 10000), 0);
	KUNIT_EXPECT_EQ(test, flush(r, IB_FLUSH_GLOBAL, mr, 9999, 1), 0);
	KUNIT_EXPECT_EQ(test, flush(r, IB_FLUSH_GLOBAL | WHOLE_REGION, mr, 20000, 1), 0);
	r->psn--;
	KUNIT_EXPECT_EQ(test, flush(r, IB_FLUSH_GLOBAL | WHOLE_REGION, mr, 20000, 1), 0);
	ulp_check_buffer(b);
}

static void flush_needs_range_right_and_an_offered_type(struct kunit *test)
{
	struct requester *r = new_requester(test);
	struct end *b = end_b(test);
	struct ib_mr *mr = ulp_expose(b, 3, 100, IB_ACCESS_FLUSH_GLOBAL);
	struct ib_mr *plain = ulp_expose(b, 3, 100, READ_WRITE);

	KUNIT_EXPECT_EQ(test, flush(r, IB_FLUSH_GLOBAL, mr, 1, 100), NAK_ACCESS);
	KUNIT_EXPECT_EQ(test, flush(r, IB_FLUSH_GLOBAL, plain, 0, 100), NAK_ACCESS);
	KUNIT_EXPECT_EQ(test, flush(r, IB_FLUSH_GLOBAL | WHOLE_REGION, plain, 0, 0), NAK_ACCESS);
	KUNIT_EXPECT_FALSE(test, b->device->attrs.device_cap_flags & IB_DEVICE_FLUSH_PERSISTENT);
	KUNIT_EXPECT_EQ(test, flush(r, IB_FLUSH_PERSISTENT, mr, 0, 100), NAK_ACCESS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(atomic_write_stores_its_bytes_once),
	KUNIT_CASE(atomic_write_needs_alignment_range_and_right),
	KUNIT_CASE(flush_is_answered),
	KUNIT_CASE(flush_needs_range_right_and_an_offered_type),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_flush",
	.init = ulp_init,
	.test_cases = cases,
};

kunit_test_suite(suite);
