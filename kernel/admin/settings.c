// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "swroce set". Generic netlink runs one command at a time, so no reply shows half of a change. */
#include "admin/netlink.h"
#include "net/routing.h"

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
	[SWROCE_SETTING_STRICT]		 = { RANGE(strict, 0, 1) },
};

/* A new field needs a number and a row. */
static_assert(sizeof(struct swr_settings) == SWROCE_SETTING_MAX * sizeof(u32));

const struct nla_policy swr_settings_policy[SWROCE_SETTING_MAX + 1] = {
	[1 ... SWROCE_SETTING_MAX] = { .type = NLA_U32 },
};

static u32 *value_of(struct swr_device *dev, int id)
{
	return (void *)&dev->engine.port.settings + settings[id].offset;
}

static int put_settings(struct sk_buff *skb, struct swr_device *dev)
{
	struct nlattr *nest;
	int id;

	if (nla_put_u32(skb, SWROCE_ATTR_IFINDEX, READ_ONCE(dev->engine.port.netdev->ifindex)))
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

static int answer(struct sk_buff *reply, struct genl_info *info, struct swr_device *dev)
{
	void *header = swr_genl_begin(reply, info->nlhdr, info->snd_portid, dev);

	return swr_genl_end(reply, header, header ? put_settings(reply, dev) : -EMSGSIZE);
}

int swr_settings_get(struct sk_buff *request, struct genl_info *info)
{
	return swr_genl_answer(info, answer);
}

static int dump_device(struct sk_buff *skb, struct netlink_callback *cb, struct swr_device *dev)
{
	void *header = swr_genl_begin(skb, cb->nlh, NETLINK_CB(cb->skb).portid, dev);

	return swr_genl_end(skb, header, header ? put_settings(skb, dev) : -EMSGSIZE);
}

int swr_settings_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return swr_genl_dump(skb, cb, dump_device);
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

int swr_settings_set(struct sk_buff *request, struct genl_info *info)
{
	struct nlattr *values[SWROCE_SETTING_MAX + 1];
	struct swr_device *dev;
	int id, err;

	if (!info->attrs[SWROCE_ATTR_SETTINGS]) {
		GENL_SET_ERR_MSG(info, "no settings are given");
		return -EINVAL;
	}
	err = nla_parse_nested(values, SWROCE_SETTING_MAX, info->attrs[SWROCE_ATTR_SETTINGS],
			       swr_settings_policy, info->extack);
	if (!err)
		err = check_values(request, info, values);
	if (err)
		return err;

	dev = swr_genl_get_device(info);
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
