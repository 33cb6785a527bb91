/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/*
 * The generic netlink family that reads and changes the settings of swroce
 * devices. A socket sees the devices whose netdev is in its namespace.
 *
 * Numbers are never reused or given another meaning. The kernel refuses an
 * attribute that it does not know, and a program must skip one.
 */
#ifndef SWROCE_NETLINK_H
#define SWROCE_NETLINK_H

#define SWROCE_GENL_NAME	"swroce"
#define SWROCE_GENL_VERSION	1

enum swroce_command {
	SWROCE_CMD_UNSPEC,
	/*
	 * Takes DEVICE, or NLM_F_DUMP and nothing. Each reply has DEVICE,
	 * IFINDEX and all SETTINGS. Anyone may ask.
	 */
	SWROCE_CMD_GET,
	/*
	 * Takes DEVICE and some SETTINGS, and changes all of them or none. It
	 * needs CAP_NET_ADMIN over the namespace, and for the settings marked
	 * "host" also in the initial user namespace.
	 */
	SWROCE_CMD_SET,
	/*
	 * Takes NLM_F_DUMP. Each reply has DEVICE, PEER, BATCHES, and the IFINDEX
	 * of the netdev with the source address. Anyone may ask.
	 */
	SWROCE_CMD_GET_PEERS,
};

enum swroce_attr {
	SWROCE_ATTR_UNSPEC,
	SWROCE_ATTR_DEVICE,			/* string: the RDMA device's name */
	SWROCE_ATTR_IFINDEX,			/* u32: its netdev */
	SWROCE_ATTR_SETTINGS,			/* nest of enum swroce_setting */
	SWROCE_ATTR_PEER,			/* struct in6_addr: a GID */
	SWROCE_ATTR_BATCHES,			/* u32: enum swroce_batches */

	__SWROCE_ATTR_COUNT,
	SWROCE_ATTR_MAX = __SWROCE_ATTR_COUNT - 1
};

/* Each is a u32. Documentation/settings.md has the meanings and ranges. */
enum swroce_setting {
	SWROCE_SETTING_UNSPEC,
	SWROCE_SETTING_ECN,
	SWROCE_SETTING_CNP_INTERVAL_US,
	SWROCE_SETTING_CNP_DSCP,
	SWROCE_SETTING_CNP_PRIORITY,
	SWROCE_SETTING_RATE_PERIOD_US,
	SWROCE_SETTING_ALPHA_SHIFT,
	SWROCE_SETTING_MIN_RATE_MBPS,
	SWROCE_SETTING_MAX_WINDOW,
	SWROCE_SETTING_QUEUE_KIB,		/* host */
	SWROCE_SETTING_MIN_PROBE_US,
	SWROCE_SETTING_HOLD_QP_KIB,		/* host */
	SWROCE_SETTING_HOLD_DEVICE_KIB,		/* host */
	SWROCE_SETTING_GSO,			/* enum swroce_gso */
	SWROCE_SETTING_DIRECT,
	SWROCE_SETTING_LINGER_US,
	SWROCE_SETTING_POLL_MS,			/* host */

	__SWROCE_SETTING_COUNT,
	SWROCE_SETTING_MAX = __SWROCE_SETTING_COUNT - 1
};

enum swroce_gso {
	SWROCE_GSO_AUTO,
	SWROCE_GSO_ALWAYS,
	SWROCE_GSO_NEVER,
};

/* What "gso auto" has learnt of a peer. */
enum swroce_batches {
	SWROCE_BATCHES_UNKNOWN,
	SWROCE_BATCHES_ARRIVE,
	SWROCE_BATCHES_LOST,			/* so packets go singly */
};

#endif
