/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The module's generic netlink family, and what its commands share. */
#ifndef SWR_ADMIN_NETLINK_H
#define SWR_ADMIN_NETLINK_H

#include <net/genetlink.h>
#include <rdma/swroce-netlink.h>

#include "verbs/device.h"

/* Called under RCU. It may keep its place within the device in cb->args[1], which starts at 0. */
typedef int swr_genl_dumper(struct sk_buff *skb, struct netlink_callback *cb,
			    struct swr_device *dev);

/* Does the command, and puts its one message in @reply. */
typedef int swr_genl_answerer(struct sk_buff *reply, struct genl_info *info,
			      struct swr_device *dev);

struct swr_device *swr_genl_get_device(struct genl_info *info);
void *swr_genl_begin(struct sk_buff *skb, const struct nlmsghdr *request, u32 portid,
		     struct swr_device *dev);
int swr_genl_end(struct sk_buff *skb, void *header, int err);
int swr_genl_answer(struct genl_info *info, swr_genl_answerer *answer);
int swr_genl_dump(struct sk_buff *skb, struct netlink_callback *cb, swr_genl_dumper *dump_device);

/* settings.c */
extern const struct nla_policy swr_settings_policy[SWROCE_SETTING_MAX + 1];
int swr_settings_get(struct sk_buff *request, struct genl_info *info);
int swr_settings_dump(struct sk_buff *skb, struct netlink_callback *cb);
int swr_settings_set(struct sk_buff *request, struct genl_info *info);

/* peers.c */
int swr_peers_dump(struct sk_buff *skb, struct netlink_callback *cb);

/* why.c */
int swr_incidents_start(struct netlink_callback *cb);
int swr_incidents_dump(struct sk_buff *skb, struct netlink_callback *cb);

/* fault_commands.c */
extern const struct nla_policy swr_fault_policy[SWROCE_FAULT_OWNER + 1];
int swr_fault_add(struct sk_buff *request, struct genl_info *info);
int swr_fault_clear(struct sk_buff *request, struct genl_info *info);
int swr_fault_dump(struct sk_buff *skb, struct netlink_callback *cb);

#endif
