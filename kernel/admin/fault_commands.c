// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "swroce fault". */
#include <linux/random.h>

#include "admin/netlink.h"
#include "datapath/qp.h"

#define MAX_DELAY_US	(10 * USEC_PER_SEC)

#define STATUSES (BIT(SWROCE_WC_LOC_LEN_ERR) | BIT(SWROCE_WC_LOC_QP_OP_ERR) |		\
		  BIT(SWROCE_WC_LOC_PROT_ERR) | BIT(SWROCE_WC_BAD_RESP_ERR) |		\
		  GENMASK(SWROCE_WC_RNR_RETRY_EXC_ERR, SWROCE_WC_REM_INV_REQ_ERR))

/* The core cannot cope with an object that will not go. */
#define VERBS (GENMASK(SWROCE_VERB_POST_RECV, SWROCE_VERB_OPEN_DEVICE) &		\
	       ~(BIT(SWROCE_VERB_DEALLOC_PD) | BIT(SWROCE_VERB_DEREG_MR) |		\
		 BIT(SWROCE_VERB_DESTROY_CQ) | BIT(SWROCE_VERB_DESTROY_SRQ) |		\
		 BIT(SWROCE_VERB_DESTROY_QP)))

#define VERBS_OF_A_QP (BIT(SWROCE_VERB_MODIFY_QP) | BIT(SWROCE_VERB_ATTACH_MCAST) |	\
		       BIT(SWROCE_VERB_POST_SEND) | BIT(SWROCE_VERB_POST_RECV))

static const u32 whats[SWROCE_FAULT_KIND_MAX + 1] = {
	[SWROCE_FAULT_KIND_COMPLETION]	= STATUSES,
	[SWROCE_FAULT_KIND_VERB]	= VERBS,
	[SWROCE_FAULT_KIND_EVENT]	= GENMASK(SWROCE_EVENT_DEVICE_FATAL, 0),
	[SWROCE_FAULT_KIND_PORT_DOWN]	= BIT(0),
	[SWROCE_FAULT_KIND_DROP]	= BIT(0),
	[SWROCE_FAULT_KIND_DELAY]	= BIT(0),
};

const struct nla_policy swr_fault_policy[SWROCE_FAULT_OWNER + 1] = {
	[SWROCE_FAULT_KIND]		= NLA_POLICY_RANGE(NLA_U32, 1, SWROCE_FAULT_KIND_MAX),
	[SWROCE_FAULT_WHAT]		= NLA_POLICY_MAX(NLA_U32, 31),
	[SWROCE_FAULT_ERRNO]		= NLA_POLICY_RANGE(NLA_U32, 1, EHWPOISON),
	[SWROCE_FAULT_DURATION_US]	= NLA_POLICY_MIN(NLA_U32, 1),
	[SWROCE_FAULT_AFTER]		= { .type = NLA_U32 },
	[SWROCE_FAULT_COUNT]		= NLA_POLICY_MIN(NLA_U32, 1),
	[SWROCE_FAULT_CHANCE]		= NLA_POLICY_MIN(NLA_U32, 1),
	[SWROCE_FAULT_SEED]		= { .type = NLA_U32 },
	[SWROCE_FAULT_QPN]		= NLA_POLICY_MIN(NLA_U32, 1),
	[SWROCE_FAULT_PID]		= NLA_POLICY_MIN(NLA_U32, 1),
	[SWROCE_FAULT_OWNER]		= { .type = NLA_NUL_STRING, .len = TASK_COMM_LEN - 1 },
};

/* The numbers of a fault. One that is 0 is left out of a reply. */
static const struct {
	int attr;
	size_t offset;
} numbers[] = {
	{ SWROCE_FAULT_KIND,		offsetof(struct swr_fault, effect.kind) },
	{ SWROCE_FAULT_WHAT,		offsetof(struct swr_fault, effect.what) },
	{ SWROCE_FAULT_ERRNO,		offsetof(struct swr_fault, effect.error) },
	{ SWROCE_FAULT_DURATION_US,	offsetof(struct swr_fault, effect.duration_us) },
	{ SWROCE_FAULT_AFTER,		offsetof(struct swr_fault, after) },
	{ SWROCE_FAULT_COUNT,		offsetof(struct swr_fault, count) },
	{ SWROCE_FAULT_CHANCE,		offsetof(struct swr_fault, chance) },
	{ SWROCE_FAULT_SEED,		offsetof(struct swr_fault, seed) },
	{ SWROCE_FAULT_QPN,		offsetof(struct swr_fault, qpn) },
};

static u32 *number_of(const struct swr_fault *fault, size_t i)
{
	return (void *)fault + numbers[i].offset;
}

/* What is wrong with @fault, or NULL. */
static const char *objection(const struct swr_fault *fault, struct swr_engine *engine)
{
	const struct swr_effect *effect = &fault->effect;
	bool verb = effect->kind == SWROCE_FAULT_KIND_VERB;
	bool has_qp;

	if (!(whats[effect->kind] & BIT(effect->what)))
		return "there is no such fault";
	if (verb != !!effect->error)
		return "an errno goes with a verb, and with nothing else";
	if (effect->error == EPROTONOSUPPORT)
		return "errno cannot be EPROTONOSUPPORT, which the RDMA core keeps for itself";
	if (effect->kind == SWROCE_FAULT_KIND_DELAY) {
		if (!effect->duration_us || effect->duration_us > MAX_DELAY_US)
			return "a delay must be from 1us to 10s";
	} else if (effect->duration_us && effect->kind != SWROCE_FAULT_KIND_PORT_DOWN) {
		return "a duration goes with a delay or a port-down, and with nothing else";
	}
	if (fault->chance > SWROCE_FAULT_CERTAIN)
		return "probability must be at most 1";
	if (!fault->qpn)
		return NULL;
	if (verb && !(BIT(effect->what) & VERBS_OF_A_QP))
		return "qp does not go with a verb that names none";

	rcu_read_lock();
	has_qp = swr_qp_find(engine, fault->qpn);
	rcu_read_unlock();
	return has_qp ? NULL : "qp: the device has no QP of that number";
}

static int parse(struct swr_fault *fault, struct genl_info *info, struct swr_engine *engine)
{
	struct nlattr *attrs[ARRAY_SIZE(swr_fault_policy)];
	const char *why;
	int err;

	if (!info->attrs[SWROCE_ATTR_FAULT]) {
		GENL_SET_ERR_MSG(info, "no fault is given");
		return -EINVAL;
	}
	err = nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, info->attrs[SWROCE_ATTR_FAULT],
			       swr_fault_policy, info->extack);
	if (err)
		return err;

	fault->chance = SWROCE_FAULT_CERTAIN;
	fault->seed = get_random_u32();
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (attrs[numbers[i].attr])
			*number_of(fault, i) = nla_get_u32(attrs[numbers[i].attr]);
	if (attrs[SWROCE_FAULT_OWNER])
		nla_strscpy(fault->owner, attrs[SWROCE_FAULT_OWNER], sizeof(fault->owner));

	why = objection(fault, engine);
	if (!why && attrs[SWROCE_FAULT_PID]) {
		fault->pid = find_get_pid(nla_get_u32(attrs[SWROCE_FAULT_PID]));
		if (!fault->pid || !pid_has_task(fault->pid, PIDTYPE_TGID))
			why = "process: there is none with that id";
	}
	info->extack->_msg = why;
	return why ? -EINVAL : 0;
}

/* Under the lock. */
static int put_fault(struct sk_buff *skb, const struct swr_fault *fault)
{
	struct nlattr *nest = nla_nest_start(skb, SWROCE_ATTR_FAULT);

	if (!nest)
		return -EMSGSIZE;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (*number_of(fault, i) && nla_put_u32(skb, numbers[i].attr, *number_of(fault, i)))
			return -EMSGSIZE;
	if ((fault->pid && nla_put_u32(skb, SWROCE_FAULT_PID, pid_vnr(fault->pid))) ||
	    (fault->owner[0] && nla_put_string(skb, SWROCE_FAULT_OWNER, fault->owner)) ||
	    nla_put_u32(skb, SWROCE_FAULT_ID, fault->effect.id) ||
	    nla_put_u64_64bit(skb, SWROCE_FAULT_OCCASIONS, fault->occasions, SWROCE_FAULT_PAD) ||
	    nla_put_u64_64bit(skb, SWROCE_FAULT_HITS, fault->hits, SWROCE_FAULT_PAD))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int add(struct sk_buff *reply, struct genl_info *info, struct swr_device *dev)
{
	struct swr_fault *fault = kzalloc(sizeof(*fault), GFP_KERNEL_ACCOUNT);
	struct swr_engine *engine = &dev->engine;
	void *header;
	int err;

	if (!fault)
		return -ENOMEM;
	err = parse(fault, info, engine) ?: swr_faults_add(engine, fault);
	if (err) {
		if (err == -ENOSPC)
			GENL_SET_ERR_MSG(info, "the device has too many faults; clear some");
		put_pid(fault->pid);
		kfree(fault);
		return err;
	}

	header = swr_genl_begin(reply, info->nlhdr, info->snd_portid, dev);
	spin_lock_irq(&engine->faults.lock);
	err = swr_genl_end(reply, header, header ? put_fault(reply, fault) : -EMSGSIZE);
	spin_unlock_irq(&engine->faults.lock);
	return err;
}

int swr_fault_add(struct sk_buff *request, struct genl_info *info)
{
	return swr_genl_answer(info, add);
}

int swr_fault_clear(struct sk_buff *request, struct genl_info *info)
{
	const struct nlattr *id = info->attrs[SWROCE_ATTR_FAULT_ID];
	struct swr_device *dev = swr_genl_get_device(info);
	int err;

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	err = swr_faults_clear(&dev->engine, id ? nla_get_u32(id) : 0);
	ib_device_put(&dev->ibdev);
	if (err)
		NL_SET_ERR_MSG_ATTR(info->extack, id, "no fault has that number");
	return err;
}

static int dump_device(struct sk_buff *skb, struct netlink_callback *cb, struct swr_device *dev)
{
	struct swr_faults *faults = &dev->engine.faults;
	const struct swr_fault *fault;
	int err = 0;

	spin_lock_irq(&faults->lock);
	list_for_each_entry(fault, &faults->list, node) {
		void *header;

		if (fault->effect.id <= cb->args[1])
			continue;
		header = swr_genl_begin(skb, cb->nlh, NETLINK_CB(cb->skb).portid, dev);
		err = swr_genl_end(skb, header, header ? put_fault(skb, fault) : -EMSGSIZE);
		if (err)
			break;
		cb->args[1] = fault->effect.id;
	}
	spin_unlock_irq(&faults->lock);
	return err;
}

int swr_fault_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return swr_genl_dump(skb, cb, dump_device);
}
