// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "net/wmem.h"

/* @on_free runs in any context, with interrupts off, and never twice at once. */
int swr_wmem_init(struct swr_wmem *wmem, struct swr_wmem_total *total, wait_queue_func_t on_free)
{
	/* It is never bound, and may outlive any other namespace. */
	int err = sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, &wmem->sock);

	/* ENFILE only says that there was no memory for the inode. */
	if (err)
		return err == -ENFILE ? -ENOMEM : err;

	/* With this, sock_wfree() needs one atomic operation and not three. */
	sock_set_flag(wmem->sock->sk, SOCK_RCU_FREE);
	wmem->total = total;
	init_waitqueue_func_entry(&wmem->wait, on_free);
	add_wait_queue(&wmem->sock->wq.wait, &wmem->wait);
	return 0;
}

/* We will not hear of what is still queued, so from here on it counts as gone. */
void swr_wmem_stop(struct swr_wmem *wmem)
{
	remove_wait_queue(&wmem->sock->wq.wait, &wmem->wait);
	atomic_add_return(swr_wmem_queued(wmem), &wmem->total->departed);
	sock_release(wmem->sock);
	wmem->sock = NULL;
}
