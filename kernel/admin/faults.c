// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/siphash.h>

#include "compat/workqueue.h"
#include "datapath/inject.h"
#include "verbs/device.h"

#define MAX_FAULTS 32

static bool is_spent(const struct swr_fault *fault)
{
	return fault->count && fault->hits >= fault->count;
}

static u8 watch_for(const struct swr_effect *effect)
{
	switch (effect->kind) {
	case SWROCE_FAULT_KIND_VERB:
		return effect->what == SWROCE_VERB_POST_SEND ||
		       effect->what == SWROCE_VERB_POST_RECV ? SWR_WATCH_POSTS : 0;
	case SWROCE_FAULT_KIND_PORT_DOWN:
		return SWR_WATCH_WORK | SWR_WATCH_PACKETS;
	case SWROCE_FAULT_KIND_DROP:
	case SWROCE_FAULT_KIND_DELAY:
		return SWR_WATCH_PACKETS;
	default:
		return SWR_WATCH_WORK;
	}
}

/* Under the lock. A QP that watches for more than it needs is only slower. */
static void update_watch(struct swr_engine *engine)
{
	struct swr_faults *faults = &engine->faults;
	u8 watch = engine->port.down ? SWR_WATCH_PACKETS : 0;
	const struct swr_fault *fault;

	list_for_each_entry(fault, &faults->list, node)
		if (!is_spent(fault))
			watch |= watch_for(&fault->effect);
	if (watch == faults->watch)
		return;

	WRITE_ONCE(faults->watch, watch);
	WRITE_ONCE(engine->port.impaired, watch & SWR_WATCH_PACKETS);
	swr_routes_invalidate();
	swr_faults_spread(engine);
}

/* QP1 carries every connection's set-up, so a fault has to name it. */
static bool applies(const struct swr_fault *fault, const struct swr_occasion *occasion)
{
	const struct swr_owner *owner = occasion->owner;

	return (occasion->fits[fault->effect.kind] & BIT(fault->effect.what)) && !is_spent(fault) &&
	       (!occasion->only || occasion->only == fault->effect.id) &&
	       (fault->qpn ? fault->qpn == occasion->qpn : occasion->qpn != 1) &&
	       (!fault->pid || fault->pid == owner->pid) &&
	       (!fault->owner[0] || !strcmp(fault->owner, owner->name));
}

/* Only the seed and the number of the occasion decide, so a run repeats. */
static bool is_due(const struct swr_fault *fault)
{
	const siphash_key_t key = { { fault->seed } };

	return fault->occasions > fault->after &&
	       siphash_1u64(fault->occasions, &key) % SWROCE_FAULT_CERTAIN < fault->chance;
}

/* Under the lock. What strikes the whole device is done here, and the rest by the caller. */
static void strike(struct swr_engine *engine, struct swr_fault *fault)
{
	const struct swr_effect *effect = &fault->effect;
	struct swr_faults *faults = &engine->faults;

	fault->hits++;
	swr_port_count(&engine->port, SWR_CNT_INJECTED_FAULTS, 1);
	if (effect->kind == SWROCE_FAULT_KIND_PORT_DOWN) {
		WRITE_ONCE(engine->port.down, effect->id);
		set_bit(SWR_OUTAGE_FAULT, &engine->port.outages);
		faults->down_us = effect->duration_us;
		swr_faults_spread(engine);
	} else if (effect->kind == SWROCE_FAULT_KIND_EVENT &&
		   effect->what == SWROCE_EVENT_DEVICE_FATAL) {
		faults->fatal = effect->id;
		swr_faults_spread(engine);
	}
	if (is_spent(fault))
		update_watch(engine);
}

/* Each fault that applies counts the occasion. The oldest that is due hits. */
bool swr_faults_hit(struct swr_engine *engine, const struct swr_occasion *occasion,
		    struct swr_effect *effect)
{
	struct swr_faults *faults = &engine->faults;
	struct swr_fault *fault, *due = NULL;
	unsigned long flags;

	if (list_empty(&faults->list))
		return false;

	spin_lock_irqsave(&faults->lock, flags);
	list_for_each_entry(fault, &faults->list, node) {
		if (!applies(fault, occasion) ||
		    (fault->effect.kind == SWROCE_FAULT_KIND_PORT_DOWN && engine->port.down))
			continue;
		fault->occasions++;
		if (!due && is_due(fault))
			due = fault;
	}
	if (due) {
		*effect = due->effect;
		strike(engine, due);
	}
	spin_unlock_irqrestore(&faults->lock, flags);
	return due;
}

void swr_faults_spread(struct swr_engine *engine)
{
	queue_work(system_dfl_wq, &engine->faults.spread);
}

/* Tells the device's users what has struck, and brings each QP up to date. */
static void spread(struct work_struct *work)
{
	struct swr_engine *engine = container_of(work, struct swr_engine, faults.spread);
	struct swr_faults *faults = &engine->faults;
	u32 fatal, down_us;

	spin_lock_irq(&faults->lock);
	fatal = faults->fatal;
	down_us = faults->down_us;
	faults->fatal = 0;
	faults->down_us = 0;
	spin_unlock_irq(&faults->lock);

	swr_link_update(swr_engine_device(engine));
	if (down_us)
		mod_delayed_work(system_dfl_wq, &faults->revive, usecs_to_jiffies(down_us));
	if (fatal)
		swr_device_event(swr_engine_device(engine), IB_EVENT_DEVICE_FATAL);
	swr_inject_sweep(engine, fatal, 0);
}

/* Under the lock. */
static void lift_port(struct swr_engine *engine)
{
	clear_bit(SWR_OUTAGE_FAULT, &engine->port.outages);
	WRITE_ONCE(engine->port.down, 0);
	engine->faults.down_us = 0;
	update_watch(engine);
	swr_faults_spread(engine);
}

static void revive(struct work_struct *work)
{
	struct swr_engine *engine = container_of(work, struct swr_engine, faults.revive.work);
	const struct swr_fault *fault;

	spin_lock_irq(&engine->faults.lock);
	list_for_each_entry(fault, &engine->faults.list, node)
		if (fault->effect.id == engine->port.down && fault->effect.duration_us &&
		    !engine->faults.down_us)
			lift_port(engine);
	spin_unlock_irq(&engine->faults.lock);
}

/* An event or a port-down that has nothing to wait for needs no traffic. */
static void strike_at_once(struct swr_engine *engine, const struct swr_fault *fault)
{
	struct swr_occasion occasion = {
		.fits[SWROCE_FAULT_KIND_PORT_DOWN] = BIT(0),
		.fits[SWROCE_FAULT_KIND_EVENT] = BIT(SWROCE_EVENT_DEVICE_FATAL),
		.owner = &SWR_NOBODY,
		.only = fault->effect.id,
	};
	struct swr_effect effect;

	if (fault->after || fault->chance < SWROCE_FAULT_CERTAIN)
		return;
	if (!swr_faults_hit(engine, &occasion, &effect))
		swr_inject_sweep(engine, 0, fault->effect.id);
}

/* On success the list has @fault. Generic netlink runs one command at a time, so it stays. */
int swr_faults_add(struct swr_engine *engine, struct swr_fault *fault)
{
	struct swr_faults *faults = &engine->faults;

	if (faults->length == MAX_FAULTS)
		return -ENOSPC;

	spin_lock_irq(&faults->lock);
	fault->effect.id = ++faults->last_id ?: ++faults->last_id;
	list_add_tail(&fault->node, &faults->list);
	faults->length++;
	update_watch(engine);
	spin_unlock_irq(&faults->lock);

	flush_work(&faults->spread);
	strike_at_once(engine, fault);
	flush_work(&faults->spread);
	return 0;
}

static void free_faults(struct list_head *list)
{
	struct swr_fault *fault, *next;

	list_for_each_entry_safe(fault, next, list, node) {
		put_pid(fault->pid);
		kfree(fault);
	}
}

/* The one with @id, or with 0 all. */
int swr_faults_clear(struct swr_engine *engine, u32 id)
{
	struct swr_faults *faults = &engine->faults;
	struct swr_fault *fault, *next;
	LIST_HEAD(gone);

	spin_lock_irq(&faults->lock);
	list_for_each_entry_safe(fault, next, &faults->list, node) {
		if (id && id != fault->effect.id)
			continue;
		list_move(&fault->node, &gone);
		faults->length--;
		if (fault->effect.id == engine->port.down)
			lift_port(engine);
	}
	update_watch(engine);
	spin_unlock_irq(&faults->lock);

	if (id && list_empty(&gone))
		return -ENOENT;
	free_faults(&gone);
	flush_work(&faults->spread);
	return 0;
}

void swr_faults_init(struct swr_faults *faults)
{
	spin_lock_init(&faults->lock);
	INIT_LIST_HEAD(&faults->list);
	INIT_WORK(&faults->spread, spread);
	INIT_DELAYED_WORK(&faults->revive, revive);
}

/* Nothing can hit any more. Each work item can start the other, but not for long. */
void swr_faults_destroy(struct swr_engine *engine)
{
	struct swr_faults *faults = &engine->faults;

	flush_work(&faults->spread);
	cancel_delayed_work_sync(&faults->revive);
	cancel_work_sync(&faults->spread);
	free_faults(&faults->list);
}
