// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* One send for each message, and one receive for all that has arrived. */
#include <linux/tcp.h>
#include <net/sock.h>

#include "meter.h"

static struct socket *sockets[ENDS];
static u64 sent, received;

static int bind_to(struct socket **sock, int end)
{
	struct sockaddr_in name = { .sin_family = AF_INET, .sin_addr.s_addr = address_of(end) };

	return sock_create_kern(&init_net, AF_INET, SOCK_STREAM, 0, sock) ?:
	       kernel_bind(*sock, (struct sockaddr *)&name, sizeof(name));
}

static int open_sockets(void)
{
	struct socket *listener = NULL;
	struct sockaddr name;
	int err;

	err = bind_to(&listener, FAR) ?: kernel_listen(listener, 1) ?:
	      min(kernel_getsockname(listener, &name), 0) ?: bind_to(&sockets[NEAR], NEAR) ?:
	      kernel_connect(sockets[NEAR], &name, sizeof(name), 0) ?:
	      kernel_accept(listener, &sockets[FAR], 0);
	if (!err)
		tcp_sock_set_nodelay(sockets[NEAR]->sk);
	if (listener)
		sock_release(listener);
	return err;
}

/* From byte @position of the stream up to the next multiple of @unit. */
static struct kvec piece(int end, u64 position, u32 unit)
{
	u32 at = position & (work.span - 1);

	return (struct kvec){ work.chunks[end][at / CHUNK] + at % CHUNK, unit - (at & (unit - 1)) };
}

static int send_until(u64 limit)
{
	while (sent < limit) {
		struct msghdr message = { .msg_flags = MSG_DONTWAIT };
		struct kvec rest = piece(NEAR, sent, work.size);
		int count = kernel_sendmsg(sockets[NEAR], &message, &rest, 1, rest.iov_len);

		if (count < 0)
			return count == -EAGAIN ? 0 : count;
		sent += count;
	}
	return 0;
}

static int receive(void)
{
	struct kvec room = piece(FAR, received, min_t(u32, work.span, CHUNK));
	struct msghdr message = {};
	int count = kernel_recvmsg(sockets[FAR], &message, &room, 1, room.iov_len, 0);

	if (count <= 0)
		return count ?: -ECONNRESET;
	received += count;
	return 0;
}

static int send_stream(u32 messages)
{
	u64 end = received + (u64)messages * work.size;
	int err = 0;

	while (received < end && !err)
		err = send_until(min(end, round_down(received, work.size) +
					  work.depth * work.size)) ?: receive();
	return err;
}

static void close_sockets(void)
{
	for (int end = 0; end < ENDS; end++)
		if (sockets[end])
			sock_release(sockets[end]);
}

const struct carrier tcp_carrier = { open_sockets, send_stream, close_sockets };
