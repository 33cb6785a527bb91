// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "swroce why": each asker is shown the incidents that are theirs to see. */
#include "admin/netlink.h"

/* In cb->args, after those of swr_genl_dump(). */
enum { SEES_ALL = 2, SEES_NOBODYS };

/* Makes the rest read as a list: after one failure nothing more is put. */
struct writer {
	struct sk_buff *skb;
	int err;
};

#define PUT(writer, name, type, value) do {						\
	type bytes_ = (value);								\
											\
	put(writer, SWROCE_INCIDENT_##name, &bytes_, sizeof(bytes_));			\
} while (0)

static void put(struct writer *to, int attr, const void *bytes, size_t size)
{
	if (!to->err)
		to->err = size == sizeof(u64) ?
			  nla_put_64bit(to->skb, attr, size, bytes, SWROCE_INCIDENT_PAD) :
			  nla_put(to->skb, attr, size, bytes);
}

static void put_cause(struct writer *to, const struct swr_cause *cause, bool with_addresses)
{
	PUT(to, REASON, u32, cause->reason);
	PUT(to, VALUE, u64, cause->value);
	PUT(to, LIMIT, u64, cause->limit);
	if (cause->reason == SWROCE_REASON_OUT_OF_RANGE && cause->field)
		put(to, SWROCE_INCIDENT_FIELD, cause->field, strlen(cause->field) + 1);
	if (cause->reason == SWROCE_REASON_WRONG_SOURCE)
		PUT(to, EXPECTED_PEER, struct in6_addr, cause->expected_peer);

	if (cause->has_access) {
		PUT(to, KEY, u32, cause->key);
		PUT(to, LENGTH, u64, cause->length);
		PUT(to, ACCESS, u32, cause->access);
		if (with_addresses)
			PUT(to, ADDRESS, u64, cause->address);
	}
	if (cause->has_region) {
		PUT(to, REGION_LENGTH, u64, cause->region_length);
		PUT(to, REGION_ACCESS, u32, cause->region_access);
		if (with_addresses)
			PUT(to, REGION_ADDRESS, u64, cause->region_address);
	}
}

static void put_subject(struct writer *to, const struct swr_incident *incident)
{
	bool request = incident->subject == SWROCE_SUBJECT_REQUEST;

	PUT(to, SUBJECT, u32, incident->subject);
	if (incident->subject == SWROCE_SUBJECT_VERB) {
		PUT(to, VERB, u32, incident->verb);
		PUT(to, ERRNO, u32, incident->error);
	} else if (request) {
		PUT(to, OPCODE, u32, incident->opcode);
		PUT(to, BYTES, u32, incident->bytes);
	} else if (incident->subject == SWROCE_SUBJECT_PACKET) {
		PUT(to, OPCODE, u32, incident->opcode);
		PUT(to, PSN, u32, incident->psn);
	}
	if (incident->status)
		PUT(to, STATUS, u32, incident->status);
	if ((request || incident->status) && incident->owner.pid)
		PUT(to, WR_ID, u64, incident->wr_id);
}

static int put_incident(struct sk_buff *skb, const struct swr_logged *logged)
{
	struct nlattr *nest = nla_nest_start(skb, SWROCE_ATTR_INCIDENT);
	const struct swr_incident *incident = &logged->incident;
	const struct swr_owner *owner = &incident->owner;
	struct writer to = { skb, nest ? 0 : -EMSGSIZE };

	PUT(&to, TIME, u64, logged->time);
	put_cause(&to, &incident->cause, owner->pid);
	put_subject(&to, incident);
	if (incident->fatal)
		put(&to, SWROCE_INCIDENT_FATAL, "", 0);
	if (incident->at_peer)
		put(&to, SWROCE_INCIDENT_AT_PEER, "", 0);
	if (!swr_owner_is_nobody(owner))
		put(&to, SWROCE_INCIDENT_OWNER, owner->name, strlen(owner->name) + 1);
	if (owner->pid) {
		PUT(&to, UID, u32, from_kuid_munged(current_user_ns(), owner->uid));
		PUT(&to, PID, u32, pid_vnr(owner->pid));
	}
	if (incident->qpn)
		PUT(&to, QPN, u32, incident->qpn);
	if (incident->peer_qpn)
		PUT(&to, PEER_QPN, u32, incident->peer_qpn);
	if (!ipv6_addr_any(&incident->peer))
		PUT(&to, PEER, struct in6_addr, incident->peer);

	if (!to.err)
		nla_nest_end(skb, nest);
	return to.err;
}

/* Keys and addresses are for their own user, and for whoever could read them off any wire. */
static int dump_device(struct sk_buff *skb, struct netlink_callback *cb, struct swr_device *dev)
{
	struct swr_incidents *incidents = &dev->engine.incidents;
	const struct swr_logged *logged;
	int err = 0;

	spin_lock_irq(&incidents->lock);
	list_for_each_entry(logged, &incidents->log, node) {
		const struct swr_owner *owner = &logged->incident.owner;
		bool is_own = owner->pid && uid_eq(owner->uid, NETLINK_CB(cb->skb).creds.uid);
		void *header;

		if (logged->number <= cb->args[1] ||
		    !(is_own || cb->args[SEES_ALL] ||
		      (cb->args[SEES_NOBODYS] && swr_owner_is_nobody(owner))))
			continue;
		header = swr_genl_begin(skb, cb->nlh, NETLINK_CB(cb->skb).portid, dev);
		err = swr_genl_end(skb, header, header ? put_incident(skb, logged) : -EMSGSIZE);
		if (err)
			break;
		cb->args[1] = logged->number;
	}
	spin_unlock_irq(&incidents->lock);
	return err;
}

/* Here the caller is still the one who has asked. */
int swr_incidents_start(struct netlink_callback *cb)
{
	cb->args[SEES_ALL] = netlink_capable(cb->skb, CAP_NET_ADMIN);
	cb->args[SEES_NOBODYS] = netlink_net_capable(cb->skb, CAP_NET_ADMIN);
	return 0;
}

int swr_incidents_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return swr_genl_dump(skb, cb, dump_device);
}
