// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* User contexts and protection domains. */
#include <linux/nsproxy.h>

#include "verbs/objects.h"

/*
 * A process works in its own namespace. But the host's administrator, who could
 * enter any, is spared the trouble for a device that is on a container's netdev.
 */
u64 swr_caller_netns(struct ib_device *ibdev)
{
	const struct net *home = swr_engine(ibdev)->port.net;
	const struct net *own = current->nsproxy->net_ns;

	if (net_eq(own, &init_net) && !net_eq(home, own) &&
	    ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN))
		return swr_net_id(home);
	return swr_net_id(own);
}

static int alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct swr_context *context = swr_context(ibcontext);
	struct swr_call call = swr_call_on(ibcontext->device, NULL, SWROCE_VERB_OPEN_DEVICE);
	struct swroce_alloc_context_cmd cmd;
	int err;

	if (!swr_udata_fits(udata, sizeof(cmd), 0))
		return -EINVAL;
	if (ib_copy_from_udata(&cmd, udata, sizeof(cmd)))
		return -EFAULT;
	if (cmd.abi_version != SWROCE_ABI_VERSION || cmd.reserved)
		return -EPROTONOSUPPORT;
	err = swr_call_fault(&call);
	if (err)
		return err;

	context->netns = swr_caller_netns(ibcontext->device);
	mutex_init(&context->lock);
	INIT_LIST_HEAD(&context->arenas);
	swr_worker_init(&context->worker);
	return 0;
}

static void dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	WARN_ON(!list_empty(&swr_context(ibcontext)->arenas));
	swr_worker_stop(&swr_context(ibcontext)->worker);
}

/*
 * Having this lets the core take the device from a live process. It destroys
 * the objects, which marks their rings dead; the mappings need nothing.
 */
static void disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

/* Having this allows ibv_import_device(). There is no driver data to repeat. */
static int query_ucontext(struct ib_ucontext *ibcontext, struct uverbs_attr_bundle *attrs)
{
	return 0;
}

static int alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct swr_call call = SWR_CALL(ALLOC_PD, ibpd);

	if (!swr_udata_fits(udata, 0, 0))
		return -EINVAL;
	return swr_call_fault(&call) ?:
	       (swr_take_room(&swr_device(ibpd->device)->pd_room) ? 0 : -ENOMEM);
}

static int dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	atomic_inc(&swr_device(ibpd->device)->pd_room);
	return 0;
}

const struct ib_device_ops swr_context_ops = {
	.alloc_pd = alloc_pd,
	.alloc_ucontext = alloc_ucontext,
	.dealloc_pd = dealloc_pd,
	.dealloc_ucontext = dealloc_ucontext,
	.disassociate_ucontext = disassociate_ucontext,
	.mmap = swr_arena_mmap,
	.mmap_free = swr_arena_mmap_free,
	.query_ucontext = query_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_pd, swr_ib_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, swr_context, ibcontext),
};
