// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The standard counters in ports/1/counters, for which the core asks in management datagrams. */
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "verbs/device.h"

/* Where an attribute starts in the data of its MAD. */
#define ATTRIBUTE_OFFSET 40

#define COUNTER(port, name) swr_port_read_counter(port, SWR_CNT_##name)

/* The narrow counters stop at their largest value (IBA 16.1.3.5). */
static u8 narrow8(u64 value)
{
	return min_t(u64, value, U8_MAX);
}

static __be16 narrow16(u64 value)
{
	return cpu_to_be16(min_t(u64, value, U16_MAX));
}

/* The core takes data and packets from the extended counters. The rest have no meaning here. */
static void get_errors(const struct swr_port *port, struct ib_pma_portcounters *out)
{
	out->link_downed_counter = narrow8(COUNTER(port, LINK_DOWNED));
	out->port_rcv_errors = narrow16(COUNTER(port, RX_MALFORMED) + COUNTER(port, RX_ICRC) +
					COUNTER(port, RX_NO_MEMORY));
	out->port_xmit_discards = narrow16(COUNTER(port, TX_DROPPED) + COUNTER(port, TX_NO_ROUTE) +
					   COUNTER(port, TX_MTU_EXCEEDED));
	out->port_rcv_constraint_errors = narrow8(COUNTER(port, RX_BAD_PKEY));
}

/* Data is counted in words of four octets. */
static void get_traffic(const struct swr_port *port, struct ib_pma_portcounters_ext *out)
{
	u64 tx_multicast = COUNTER(port, TX_MULTICAST), rx_multicast = COUNTER(port, RX_MULTICAST);
	u64 tx = COUNTER(port, TX_PACKETS), rx = COUNTER(port, RX_PACKETS);

	out->port_xmit_data = cpu_to_be64(COUNTER(port, TX_OCTETS) / 4);
	out->port_rcv_data = cpu_to_be64(COUNTER(port, RX_OCTETS) / 4);
	out->port_xmit_packets = cpu_to_be64(tx);
	out->port_rcv_packets = cpu_to_be64(rx);
	out->port_unicast_xmit_packets = cpu_to_be64(tx - min(tx, tx_multicast));
	out->port_unicast_rcv_packets = cpu_to_be64(rx - min(rx, rx_multicast));
	out->port_multicast_xmit_packets = cpu_to_be64(tx_multicast);
	out->port_multicast_rcv_packets = cpu_to_be64(rx_multicast);
}

static int process_mad(struct ib_device *ibdev, int flags, u32 port_num, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index)
{
	const struct swr_port *port = &swr_engine(ibdev)->port;
	void *attribute = out->data + ATTRIBUTE_OFFSET;

	/* One with a completion came from the network, which we do not tell. It goes its way. */
	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	memset(out->data, 0, sizeof(out->data));
	switch (in->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		((struct ib_class_port_info *)attribute)->capability_mask =
			IB_PMA_CLASS_CAP_EXT_WIDTH;
		break;
	case IB_PMA_PORT_COUNTERS:
		get_errors(port, attribute);
		break;
	case IB_PMA_PORT_COUNTERS_EXT:
		get_traffic(port, attribute);
		break;
	default:
		return IB_MAD_RESULT_SUCCESS;
	}
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops swr_pma_ops = { .process_mad = process_mad };
