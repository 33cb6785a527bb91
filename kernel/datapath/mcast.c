// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "charged.h"
#include "datapath/mcast.h"

/* Under RCU or engine->groups_lock. */
struct swr_group *swr_group_find(struct swr_engine *engine, u64 netns, const struct in6_addr *gid)
{
	struct swr_group *group;

	list_for_each_entry_rcu(group, &engine->groups, node, lockdep_is_held(&engine->groups_lock))
		if (group->netns == netns && ipv6_addr_equal(&group->gid, gid))
			return group;
	return NULL;
}

static struct swr_member *find_member(struct swr_group *group, const struct swr_qp *qp)
{
	struct swr_member *member;

	list_for_each_entry(member, &group->members, node)
		if (member->qp == qp)
			return member;
	return NULL;
}

static struct swr_group *create_group(struct swr_engine *engine, u64 netns,
				      const struct in6_addr *gid)
{
	struct swr_group *group;

	if (engine->nr_groups == SWR_MAX_GROUPS)
		return ERR_PTR(-ENOMEM);
	group = kzalloc(sizeof(*group), SWR_GFP_CHARGED);
	if (!group)
		return ERR_PTR(-ENOMEM);

	group->gid = *gid;
	group->netns = netns;
	INIT_LIST_HEAD(&group->members);
	list_add_rcu(&group->node, &engine->groups);
	engine->nr_groups++;
	return group;
}

static void destroy_if_empty(struct swr_engine *engine, struct swr_group *group)
{
	if (group->nr_members)
		return;

	list_del_rcu(&group->node);
	engine->nr_groups--;
	swr_membership_leave(&group->membership);
	kfree_rcu(group, rcu);
}

static int add_member(struct swr_group *group, struct swr_qp *qp)
{
	struct swr_member *member;

	if (find_member(group, qp))
		return 0;
	if (group->nr_members == SWR_MAX_MEMBERS)
		return -ENOMEM;
	member = kzalloc(sizeof(*member), SWR_GFP_CHARGED);
	if (!member)
		return -ENOMEM;

	member->qp = qp;
	list_add_tail_rcu(&member->node, &group->members);
	group->nr_members++;
	return 0;
}

static int remove_member(struct swr_group *group, struct swr_qp *qp)
{
	struct swr_member *member = find_member(group, qp);

	if (!member)
		return -EINVAL;

	list_del_rcu(&member->node);
	kfree_rcu(member, rcu);
	group->nr_members--;
	destroy_if_empty(qp->engine, group);
	return 0;
}

int swr_group_attach(struct swr_qp *qp, const struct in6_addr *gid)
{
	struct swr_engine *engine = qp->engine;
	struct swr_group *group;
	int err;

	mutex_lock(&engine->groups_lock);
	group = swr_group_find(engine, qp->netns, gid) ?: create_group(engine, qp->netns, gid);
	err = PTR_ERR_OR_ZERO(group);
	if (!err) {
		err = swr_membership_join(&group->membership, &engine->port, qp->netns, gid) ?:
		      add_member(group, qp);
		destroy_if_empty(engine, group);
	}
	mutex_unlock(&engine->groups_lock);
	return err;
}

int swr_group_detach(struct swr_qp *qp, const struct in6_addr *gid)
{
	struct swr_engine *engine = qp->engine;
	struct swr_group *group;
	int err;

	mutex_lock(&engine->groups_lock);
	group = swr_group_find(engine, qp->netns, gid);
	err = group ? remove_member(group, qp) : -EINVAL;
	mutex_unlock(&engine->groups_lock);
	return err;
}

void swr_group_detach_all(struct swr_qp *qp)
{
	struct swr_engine *engine = qp->engine;
	struct swr_group *group, *next;

	mutex_lock(&engine->groups_lock);
	list_for_each_entry_safe(group, next, &engine->groups, node)
		remove_member(group, qp);
	mutex_unlock(&engine->groups_lock);
}
