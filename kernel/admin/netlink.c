// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/module.h>

#include "admin/netlink.h"

#define DEVICE_POLICY { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 }

static const struct nla_policy get_policy[] = {
	[SWROCE_ATTR_DEVICE] = DEVICE_POLICY,
};

static const struct nla_policy set_policy[] = {
	[SWROCE_ATTR_DEVICE] = DEVICE_POLICY,
	[SWROCE_ATTR_SETTINGS] = NLA_POLICY_NESTED(swr_settings_policy),
};

static const struct nla_policy add_fault_policy[] = {
	[SWROCE_ATTR_DEVICE] = DEVICE_POLICY,
	[SWROCE_ATTR_FAULT] = NLA_POLICY_NESTED(swr_fault_policy),
};

static const struct nla_policy clear_faults_policy[] = {
	[SWROCE_ATTR_DEVICE] = DEVICE_POLICY,
	[SWROCE_ATTR_FAULT_ID] = NLA_POLICY_MIN(NLA_U32, 1),
};

static const struct genl_ops commands[] = {
	{
		.cmd = SWROCE_CMD_GET,
		.doit = swr_settings_get,
		.dumpit = swr_settings_dump,
		.policy = get_policy,
		.maxattr = ARRAY_SIZE(get_policy) - 1,
	}, {
		.cmd = SWROCE_CMD_SET,
		.doit = swr_settings_set,
		.policy = set_policy,
		.maxattr = ARRAY_SIZE(set_policy) - 1,
		.flags = GENL_UNS_ADMIN_PERM,
	}, {
		.cmd = SWROCE_CMD_GET_PEERS,
		.dumpit = swr_peers_dump,
	}, {
		.cmd = SWROCE_CMD_GET_INCIDENTS,
		.start = swr_incidents_start,
		.dumpit = swr_incidents_dump,
	}, {
		.cmd = SWROCE_CMD_GET_FAULTS,
		.dumpit = swr_fault_dump,
	}, {
		.cmd = SWROCE_CMD_ADD_FAULT,
		.doit = swr_fault_add,
		.policy = add_fault_policy,
		.maxattr = ARRAY_SIZE(add_fault_policy) - 1,
		.flags = GENL_UNS_ADMIN_PERM,
	}, {
		.cmd = SWROCE_CMD_CLEAR_FAULTS,
		.doit = swr_fault_clear,
		.policy = clear_faults_policy,
		.maxattr = ARRAY_SIZE(clear_faults_policy) - 1,
		.flags = GENL_UNS_ADMIN_PERM,
	},
};

static struct genl_family family __ro_after_init = {
	.name = SWROCE_GENL_NAME,
	.version = SWROCE_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.ops = commands,
	.n_ops = ARRAY_SIZE(commands),
};

/* A netdev that has just moved here still has its old namespace's device, which is dying. */
static struct swr_device *get_device_on(struct net *net, struct net_device *netdev)
{
	struct ib_device *ibdev;

	ibdev = ib_device_get_by_netdev(netdev, (enum rdma_driver_id)SWROCE_DRIVER_ID);
	if (!ibdev)
		return NULL;
	if (net_eq(swr_engine(ibdev)->port.net, net))
		return swr_device(ibdev);
	ib_device_put(ibdev);
	return NULL;
}

/* The one that the request names. The caller puts it. */
struct swr_device *swr_genl_get_device(struct genl_info *info)
{
	struct nlattr *name = info->attrs[SWROCE_ATTR_DEVICE];
	struct net *net = genl_info_net(info);
	struct net_device *netdev;
	struct swr_device *dev;

	if (!name) {
		GENL_SET_ERR_MSG(info, "no device is named");
		return ERR_PTR(-EINVAL);
	}

	rcu_read_lock();
	for_each_netdev_rcu(net, netdev) {
		dev = get_device_on(net, netdev);
		if (!dev)
			continue;
		if (!strncmp(dev->ibdev.name, nla_data(name), IB_DEVICE_NAME_MAX)) {
			rcu_read_unlock();
			return dev;
		}
		ib_device_put(&dev->ibdev);
	}
	rcu_read_unlock();

	NL_SET_ERR_MSG_ATTR(info->extack, name, "no such swroce device in this network namespace");
	return ERR_PTR(-ENODEV);
}

/* Begins an answer to @request that is about @dev. NULL if there is no room. */
void *swr_genl_begin(struct sk_buff *skb, const struct nlmsghdr *request, u32 portid,
		     struct swr_device *dev)
{
	bool dump = (request->nlmsg_flags & NLM_F_DUMP) == NLM_F_DUMP;
	const struct genlmsghdr *asked = nlmsg_data(request);
	char name[IB_DEVICE_NAME_MAX];
	void *header;

	/* A rename rewrites this copy in place, whereas it frees dev_name(). */
	strscpy(name, dev->ibdev.name, sizeof(name));
	header = genlmsg_put(skb, portid, request->nlmsg_seq, &family, dump ? NLM_F_MULTI : 0,
			     asked->cmd);
	if (header && !nla_put_string(skb, SWROCE_ATTR_DEVICE, name))
		return header;
	genlmsg_cancel(skb, header);
	return NULL;
}

/* Ends it, or with @err takes it back. Returns @err. */
int swr_genl_end(struct sk_buff *skb, void *header, int err)
{
	if (err)
		genlmsg_cancel(skb, header);
	else
		genlmsg_end(skb, header);
	return err;
}

/* For a command that names a device and has a reply. */
int swr_genl_answer(struct genl_info *info, swr_genl_answerer *answer)
{
	struct swr_device *dev = swr_genl_get_device(info);
	struct sk_buff *reply;
	int err;

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	reply = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	err = reply ? answer(reply, info, dev) : -ENOMEM;
	ib_device_put(&dev->ibdev);
	if (err) {
		nlmsg_free(reply);
		return err;
	}
	return genlmsg_reply(reply, info);
}

/* Goes through the devices of the asker's namespace. */
int swr_genl_dump(struct sk_buff *skb, struct netlink_callback *cb, swr_genl_dumper *dump_device)
{
	struct net *net = sock_net(skb->sk);
	struct net_device *netdev;
	struct swr_device *dev;
	long position = 0;
	int err = 0;

	rcu_read_lock();
	for_each_netdev_rcu(net, netdev) {
		dev = position < cb->args[0] ? NULL : get_device_on(net, netdev);
		if (dev) {
			err = dump_device(skb, cb, dev);
			ib_device_put(&dev->ibdev);
			if (err)
				break;
			cb->args[1] = 0;
		}
		position++;
	}
	rcu_read_unlock();

	cb->args[0] = position;
	return skb->len ?: err;
}

int __init swr_netlink_start(void)
{
	return genl_register_family(&family);
}

void swr_netlink_stop(void)
{
	genl_unregister_family(&family);
}
