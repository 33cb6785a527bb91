// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The generic netlink family behind "swroce set". Generic netlink runs our
 * commands one at a time, so a reply never shows half of a change.
 */
#include <linux/module.h>
#include <net/genetlink.h>
#include <rdma/swroce-netlink.h>

#include "net/routing.h"
#include "verbs/device.h"

SWR_SAME_VALUE(SWR_GSO_AUTO, SWROCE_GSO_AUTO);
SWR_SAME_VALUE(SWR_GSO_ALWAYS, SWROCE_GSO_ALWAYS);
SWR_SAME_VALUE(SWR_GSO_NEVER, SWROCE_GSO_NEVER);

struct setting {
	size_t offset;
	u32 min;
	u32 max;
	/* Linux 6.1 cannot format an extended ACK, so the messages are constants. */
	const char *out_of_range;
	const char *host_only;
};

#define RANGE(field, low, high)						\
	.offset = offsetof(struct swr_settings, field), .min = (low), .max = (high),	\
	.out_of_range = #field " must be from " __stringify(low) " to " __stringify(high)

/* For what spends the host's memory or CPU, which no container's limits cover. */
#define HOST_RANGE(field, low, high)					\
	RANGE(field, low, high),					\
	.host_only = #field " needs CAP_NET_ADMIN in the initial user namespace"

static const struct setting settings[SWROCE_SETTING_MAX + 1] = {
	[SWROCE_SETTING_ECN]		 = { RANGE(ecn, 0, 1) },
	[SWROCE_SETTING_CNP_INTERVAL_US] = { RANGE(cnp_interval_us, 1, 1000000) },
	[SWROCE_SETTING_CNP_DSCP]	 = { RANGE(cnp_dscp, 0, 63) },
	[SWROCE_SETTING_CNP_PRIORITY]	 = { RANGE(cnp_priority, 0, 7) },
	[SWROCE_SETTING_RATE_PERIOD_US]	 = { RANGE(rate_period_us, 10, 1000000) },
	[SWROCE_SETTING_ALPHA_SHIFT]	 = { RANGE(alpha_shift, 1, 10) },
	[SWROCE_SETTING_MIN_RATE_MBPS]	 = { RANGE(min_rate_mbps, 1, 100000) },
	[SWROCE_SETTING_MAX_WINDOW]	 = { RANGE(max_window, 64, SWR_MAX_WINDOW) },
	[SWROCE_SETTING_QUEUE_KIB]	 = { HOST_RANGE(queue_kib, 64, 65536) },
	[SWROCE_SETTING_MIN_PROBE_US]	 = { RANGE(min_probe_us, 0, 1000000) },
	[SWROCE_SETTING_HOLD_QP_KIB]	 = { HOST_RANGE(hold_qp_kib, 0, 16384) },
	[SWROCE_SETTING_HOLD_DEVICE_KIB] = { HOST_RANGE(hold_device_kib, 0, 1048576) },
	[SWROCE_SETTING_GSO]		 = { RANGE(gso, 0, 2) },
	[SWROCE_SETTING_DIRECT]		 = { RANGE(direct, 0, 1) },
	[SWROCE_SETTING_LINGER_US]	 = { RANGE(linger_us, 0, 1000) },
	[SWROCE_SETTING_POLL_MS]	 = { HOST_RANGE(poll_ms, 0, 3600000) },
};

/* A new field needs a number and a row. */
static_assert(sizeof(struct swr_settings) == SWROCE_SETTING_MAX * sizeof(u32));

static const struct nla_policy settings_policy[SWROCE_SETTING_MAX + 1] = {
	[1 ... SWROCE_SETTING_MAX] = { .type = NLA_U32 },
};

static const struct nla_policy get_policy[] = {
	[SWROCE_ATTR_DEVICE] = { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
};

static const struct nla_policy set_policy[] = {
	[SWROCE_ATTR_DEVICE] = { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
	[SWROCE_ATTR_SETTINGS] = NLA_POLICY_NESTED(settings_policy),
};

static struct genl_family family;

static u32 *value_of(struct swr_device *dev, int id)
{
	return (void *)&dev->engine.port.settings + settings[id].offset;
}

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

static struct swr_device *get_named_device(struct genl_info *info)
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

static int put_attributes(struct sk_buff *skb, struct swr_device *dev)
{
	char name[IB_DEVICE_NAME_MAX];
	struct nlattr *nest;
	int id;

	/* A rename rewrites this copy in place, whereas it frees dev_name(). */
	strscpy(name, dev->ibdev.name, sizeof(name));
	if (nla_put_string(skb, SWROCE_ATTR_DEVICE, name) ||
	    nla_put_u32(skb, SWROCE_ATTR_IFINDEX, READ_ONCE(dev->engine.port.netdev->ifindex)))
		return -EMSGSIZE;

	nest = nla_nest_start(skb, SWROCE_ATTR_SETTINGS);
	if (!nest)
		return -EMSGSIZE;
	for (id = 1; id <= SWROCE_SETTING_MAX; id++)
		if (nla_put_u32(skb, id, READ_ONCE(*value_of(dev, id))))
			return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_message(struct sk_buff *skb, struct swr_device *dev, u32 portid, u32 seq, int flags)
{
	void *header = genlmsg_put(skb, portid, seq, &family, flags, SWROCE_CMD_GET);

	if (!header)
		return -EMSGSIZE;
	if (put_attributes(skb, dev)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static int get_settings(struct sk_buff *request, struct genl_info *info)
{
	struct swr_device *dev = get_named_device(info);
	struct sk_buff *reply;
	int err = -ENOMEM;

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	reply = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	if (reply)
		err = put_message(reply, dev, info->snd_portid, info->snd_seq, 0);
	ib_device_put(&dev->ibdev);
	if (err) {
		nlmsg_free(reply);
		return err;
	}
	return genlmsg_reply(reply, info);
}

static int dump_settings(struct sk_buff *skb, struct netlink_callback *cb)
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
			err = put_message(skb, dev, NETLINK_CB(cb->skb).portid,
					  cb->nlh->nlmsg_seq, NLM_F_MULTI);
			ib_device_put(&dev->ibdev);
			if (err)
				break;
		}
		position++;
	}
	rcu_read_unlock();

	cb->args[0] = position;
	return skb->len ?: err;
}

static int refuse(struct genl_info *info, const struct nlattr *attr, const char *why, int err)
{
	NL_SET_BAD_ATTR(info->extack, attr);
	info->extack->_msg = why;
	return err;
}

static int check_values(struct sk_buff *request, struct genl_info *info, struct nlattr **values)
{
	int id;

	for (id = 1; id <= SWROCE_SETTING_MAX; id++) {
		const struct setting *setting = &settings[id];
		const struct nlattr *attr = values[id];

		if (!attr)
			continue;
		if (nla_get_u32(attr) < setting->min || nla_get_u32(attr) > setting->max)
			return refuse(info, attr, setting->out_of_range, -ERANGE);
		if (setting->host_only && !netlink_capable(request, CAP_NET_ADMIN))
			return refuse(info, attr, setting->host_only, -EPERM);
	}
	return 0;
}

static int set_settings(struct sk_buff *request, struct genl_info *info)
{
	struct nlattr *values[SWROCE_SETTING_MAX + 1];
	struct swr_device *dev;
	int id, err;

	if (!info->attrs[SWROCE_ATTR_SETTINGS]) {
		GENL_SET_ERR_MSG(info, "no settings are given");
		return -EINVAL;
	}
	err = nla_parse_nested(values, SWROCE_SETTING_MAX, info->attrs[SWROCE_ATTR_SETTINGS],
			       settings_policy, info->extack);
	if (!err)
		err = check_values(request, info, values);
	if (err)
		return err;

	dev = get_named_device(info);
	if (IS_ERR(dev))
		return PTR_ERR(dev);
	for (id = 1; id <= SWROCE_SETTING_MAX; id++)
		if (values[id])
			WRITE_ONCE(*value_of(dev, id), nla_get_u32(values[id]));
	ib_device_put(&dev->ibdev);

	/* Routes remember whether they may batch. */
	swr_routes_invalidate();
	return 0;
}

static const struct genl_ops commands[] = {
	{
		.cmd = SWROCE_CMD_GET,
		.doit = get_settings,
		.dumpit = dump_settings,
		.policy = get_policy,
		.maxattr = ARRAY_SIZE(get_policy) - 1,
	}, {
		.cmd = SWROCE_CMD_SET,
		.doit = set_settings,
		.policy = set_policy,
		.maxattr = ARRAY_SIZE(set_policy) - 1,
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

int __init swr_settings_start(void)
{
	return genl_register_family(&family);
}

void swr_settings_stop(void)
{
	genl_unregister_family(&family);
}
