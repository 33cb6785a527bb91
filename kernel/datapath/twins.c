// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Packets for an address that several devices have: the one on its netdev, and
 * those on netdevs below that. A program may use any of them.
 */
#include <rdma/ib_verbs.h>

#include "datapath/datapath.h"

static const struct swr_address *first_twin(const struct swr_address *address)
{
	return swr_address_find(address->netns, address->ifindex, &address->gid, address->v1);
}

/* rdma_cm binds an address to the oldest device that has it and that the namespace can see. */
static const struct swr_address *twin_of_cm(const struct swr_address *address)
{
	const struct swr_address *twin, *oldest = address;
	u32 least = U32_MAX;

	for (twin = first_twin(address); twin; twin = swr_address_next_twin(twin)) {
		const struct ib_device *ibdev = swr_port_engine(twin->port)->ibdev;

		if (ibdev->index < least && rdma_dev_access_netns(ibdev, twin->net)) {
			least = ibdev->index;
			oldest = twin;
		}
	}
	return oldest;
}

static const struct swr_address *twin_for(const struct swr_address *address, u32 qpn)
{
	const struct swr_address *twin;

	if (qpn == 1)
		return twin_of_cm(address);
	for (twin = first_twin(address); twin; twin = swr_address_next_twin(twin))
		if (swr_qp_find_in(swr_port_engine(twin->port), qpn, twin->netns))
			return twin;
	return address;
}

struct swr_engine *swr_twin_engine(const struct swr_address *address, u32 qpn)
{
	return swr_port_engine(twin_for(address, qpn)->port);
}

static u32 qpn_at(struct swr_reader *reader)
{
	u8 spare[SWR_BTH_LEN];

	return swr_bth_qpn(swr_reader_peek(reader, SWR_BTH_LEN, spare));
}

/* The bytes of the packets that follow the current one and are for @qpn too. */
static u32 run_length(const struct swr_rx *rx, u32 qpn)
{
	struct swr_reader reader = rx->at;
	u32 length;

	for (length = 0; length + SWR_BTH_LEN <= rx->left; length += rx->segment) {
		reader.offset += rx->segment;
		if (qpn_at(&reader) != qpn)
			return length;
	}
	return rx->left;
}

/* Gives each run of packets for one QP to its device, as a batch of its own. */
static void receive_unicast(struct swr_rx *rx)
{
	const struct swr_address *address = rx->to;

	do {
		u32 qpn = rx->size < SWR_BTH_LEN ? 0 : qpn_at(&rx->at);
		u32 rest = rx->left - run_length(rx, qpn);

		rx->to = twin_for(address, qpn);
		rx->left -= rest;
		swr_receive_batch(rx);
		/* A port that is down takes none. */
		while (swr_rx_next(rx))
			;
		rx->left = rest;
	} while (swr_rx_next(rx));
}

static void receive_multicast(struct swr_rx *rx)
{
	const struct swr_address *twin;
	struct swr_reader at = rx->at;
	u32 size = rx->size, left = rx->left;
	u16 ip_id = rx->ip_id;

	for (twin = first_twin(rx->to); twin; twin = swr_address_next_twin(twin)) {
		rx->to = twin;
		rx->at = at;
		rx->size = size;
		rx->left = left;
		rx->ip_id = ip_id;
		swr_receive_batch(rx);
	}
}

void swr_twins_receive(struct swr_rx *rx)
{
	if (swr_gid_is_multicast(&rx->to->gid))
		receive_multicast(rx);
	else
		receive_unicast(rx);
}
