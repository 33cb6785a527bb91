// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "net/backlog.h"

/* In any context, under the lock of the socket's wait queue. */
static int wake(struct wait_queue_entry *wait, unsigned int mode, int flags, void *key)
{
	struct swr_backlog *backlog = container_of(wait, struct swr_backlog, wait);

	list_del_init(&wait->entry);
	queue_work(backlog->wq, backlog->work);
	return 0;
}

int swr_backlog_init(struct swr_backlog *backlog, struct workqueue_struct *wq,
		     struct work_struct *work)
{
	/* It is never bound, and may outlive any other namespace. */
	int err = sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, &backlog->sock);

	/* ENFILE only says that there was no memory for the inode. */
	if (err)
		return err == -ENFILE ? -ENOMEM : err;

	/* With this, sock_wfree() needs one atomic operation and not three. */
	sock_set_flag(backlog->sock->sk, SOCK_RCU_FREE);
	init_waitqueue_func_entry(&backlog->wait, wake);
	INIT_LIST_HEAD(&backlog->wait.entry);
	backlog->wq = wq;
	backlog->work = work;
	return 0;
}

/* The work is not queued after this. */
void swr_backlog_stop(struct swr_backlog *backlog)
{
	struct wait_queue_head *head;

	if (!backlog->sock)
		return;

	head = &backlog->sock->wq.wait;
	spin_lock_irq(&head->lock);
	list_del_init(&backlog->wait.entry);
	spin_unlock_irq(&head->lock);
	sock_release(backlog->sock);
	backlog->sock = NULL;
}

bool swr_backlog_wait(struct swr_backlog *backlog, u32 limit)
{
	struct wait_queue_head *head = &backlog->sock->wq.wait;
	unsigned long flags;

	WRITE_ONCE(backlog->sock->sk->sk_sndbuf, limit);
	spin_lock_irqsave(&head->lock, flags);
	if (list_empty(&backlog->wait.entry))
		__add_wait_queue(head, &backlog->wait);
	spin_unlock_irqrestore(&head->lock, flags);

	/* Whoever frees an skb sees that we wait, or we see it gone. */
	smp_mb();
	return swr_backlog_bytes(backlog) >= limit;
}
