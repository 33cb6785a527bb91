/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/*
 * The generic netlink family for the settings, incidents and faults of swroce
 * devices. A socket sees the devices whose netdev is in its namespace.
 *
 * Numbers are never reused or given another meaning. The kernel refuses an
 * attribute that it does not know, and a program must skip one.
 */
#ifndef SWROCE_NETLINK_H
#define SWROCE_NETLINK_H

#include <rdma/swroce-why.h>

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
	/*
	 * Takes NLM_F_DUMP. Each reply has DEVICE and an INCIDENT, a device's oldest
	 * first. The asker gets those of its own user, and with CAP_NET_ADMIN over
	 * the namespace those of nobody. With that in the initial user namespace it
	 * gets all.
	 */
	SWROCE_CMD_GET_INCIDENTS,
	/* Takes NLM_F_DUMP. Each reply has DEVICE and a FAULT. Anyone may ask. */
	SWROCE_CMD_GET_FAULTS,
	/*
	 * Takes DEVICE and a FAULT, and replies with the same, completed. This and
	 * the next need CAP_NET_ADMIN over the namespace.
	 */
	SWROCE_CMD_ADD_FAULT,
	/* Takes DEVICE, and removes the fault with FAULT_ID, or else all. */
	SWROCE_CMD_CLEAR_FAULTS,
};

enum swroce_attr {
	SWROCE_ATTR_UNSPEC,
	SWROCE_ATTR_DEVICE,			/* string: the RDMA device's name */
	SWROCE_ATTR_IFINDEX,			/* u32: its netdev */
	SWROCE_ATTR_SETTINGS,			/* nest of enum swroce_setting */
	SWROCE_ATTR_PEER,			/* struct in6_addr: a GID */
	SWROCE_ATTR_BATCHES,			/* u32: enum swroce_batches */
	SWROCE_ATTR_INCIDENT,			/* nest of enum swroce_incident_attr */
	SWROCE_ATTR_FAULT,			/* nest of enum swroce_fault_attr */
	SWROCE_ATTR_FAULT_ID,			/* u32 */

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
	SWROCE_SETTING_STRICT,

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

/* What an incident happened to. */
enum swroce_subject {
	SWROCE_SUBJECT_QP,			/* as a whole */
	SWROCE_SUBJECT_REQUEST,			/* on its send queue */
	SWROCE_SUBJECT_PACKET,			/* that came for it */
	SWROCE_SUBJECT_VERB,
};

/* What does not apply is absent, as are the addresses and wr_ids of kernel users. */
enum swroce_incident_attr {
	SWROCE_INCIDENT_UNSPEC,
	SWROCE_INCIDENT_PAD,
	SWROCE_INCIDENT_TIME,			/* u64: CLOCK_REALTIME, in ns */
	SWROCE_INCIDENT_REASON,			/* u32: enum swroce_reason */
	SWROCE_INCIDENT_SUBJECT,		/* u32: enum swroce_subject */
	SWROCE_INCIDENT_FATAL,			/* flag: the QP fails for it */
	SWROCE_INCIDENT_AT_PEER,		/* flag: the reason is the peer QP's */
	SWROCE_INCIDENT_UID,			/* u32 */
	SWROCE_INCIDENT_PID,			/* u32: 0 if outside the asker's namespace */
	SWROCE_INCIDENT_OWNER,			/* string: a process's name, or a module's */
	SWROCE_INCIDENT_QPN,			/* u32 */
	SWROCE_INCIDENT_PEER,			/* struct in6_addr: a GID */
	SWROCE_INCIDENT_PEER_QPN,		/* u32 */
	SWROCE_INCIDENT_VERB,			/* u32: enum swroce_verb */
	SWROCE_INCIDENT_ERRNO,			/* u32 */
	SWROCE_INCIDENT_OPCODE,			/* u32: enum swroce_wr_opcode, or a BTH's */
	SWROCE_INCIDENT_PSN,			/* u32: of the packet */
	SWROCE_INCIDENT_BYTES,			/* u32: of the request */
	SWROCE_INCIDENT_WR_ID,			/* u64: of the request, or the receive */
	SWROCE_INCIDENT_STATUS,			/* u32: enum swroce_wc_status, of that */
	SWROCE_INCIDENT_FIELD,			/* string: what VALUE was given for */
	SWROCE_INCIDENT_VALUE,			/* u64: these two as the reason has them */
	SWROCE_INCIDENT_LIMIT,			/* u64 */
	SWROCE_INCIDENT_EXPECTED_PEER,		/* struct in6_addr */
	SWROCE_INCIDENT_KEY,			/* u32: these four are an access */
	SWROCE_INCIDENT_ADDRESS,		/* u64 */
	SWROCE_INCIDENT_LENGTH,			/* u64 */
	SWROCE_INCIDENT_ACCESS,			/* u32: enum ibv_access_flags */
	SWROCE_INCIDENT_REGION_ADDRESS,		/* u64: and these three what its key grants */
	SWROCE_INCIDENT_REGION_LENGTH,		/* u64 */
	SWROCE_INCIDENT_REGION_ACCESS,		/* u32 */
};

/* Documentation/faults.md says what each does. */
enum swroce_fault_kind {
	SWROCE_FAULT_KIND_UNSPEC,
	SWROCE_FAULT_KIND_COMPLETION,		/* WHAT is an enum swroce_wc_status */
	SWROCE_FAULT_KIND_VERB,			/* an enum swroce_verb; needs ERRNO */
	SWROCE_FAULT_KIND_EVENT,		/* an enum swroce_fault_event */
	SWROCE_FAULT_KIND_PORT_DOWN,		/* for DURATION_US, or until it is cleared */
	SWROCE_FAULT_KIND_DROP,
	SWROCE_FAULT_KIND_DELAY,		/* needs DURATION_US */

	__SWROCE_FAULT_KIND_COUNT,
	SWROCE_FAULT_KIND_MAX = __SWROCE_FAULT_KIND_COUNT - 1
};

enum swroce_fault_event {
	SWROCE_EVENT_QP_FATAL,
	SWROCE_EVENT_QP_REQUEST,
	SWROCE_EVENT_QP_ACCESS,
	SWROCE_EVENT_CQ_ERROR,
	SWROCE_EVENT_SRQ_ERROR,
	SWROCE_EVENT_DEVICE_FATAL,
};

#define SWROCE_FAULT_CERTAIN	1000000		/* as a CHANCE */

/* Only KIND is always needed. */
enum swroce_fault_attr {
	SWROCE_FAULT_UNSPEC,
	SWROCE_FAULT_PAD,
	SWROCE_FAULT_KIND,			/* u32: enum swroce_fault_kind */
	SWROCE_FAULT_WHAT,			/* u32 */
	SWROCE_FAULT_ERRNO,			/* u32 */
	SWROCE_FAULT_DURATION_US,		/* u32 */
	SWROCE_FAULT_AFTER,			/* u32: occasions to let pass first */
	SWROCE_FAULT_COUNT,			/* u32: the most hits; absent for no end */
	SWROCE_FAULT_CHANCE,			/* u32: of a hit, in millionths */
	SWROCE_FAULT_SEED,			/* u32 */
	SWROCE_FAULT_QPN,			/* u32 */
	SWROCE_FAULT_PID,			/* u32 */
	SWROCE_FAULT_OWNER,			/* string: as SWROCE_INCIDENT_OWNER */

	/* In replies only. */
	SWROCE_FAULT_ID,			/* u32 */
	SWROCE_FAULT_OCCASIONS,			/* u64 */
	SWROCE_FAULT_HITS,			/* u64 */
};

#endif
