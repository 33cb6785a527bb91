// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "trace.h"
#include "verbs/device.h"

#define MAX_INCIDENTS 256

int swr_incidents_init(struct swr_incidents *incidents)
{
	spin_lock_init(&incidents->lock);
	INIT_LIST_HEAD(&incidents->log);
	incidents->room = kvcalloc(MAX_INCIDENTS, sizeof(*incidents->room), GFP_KERNEL);
	return incidents->room ? 0 : -ENOMEM;
}

void swr_incidents_destroy(struct swr_incidents *incidents)
{
	struct swr_logged *logged;

	list_for_each_entry(logged, &incidents->log, node)
		put_pid(logged->incident.owner.pid);
	kvfree(incidents->room);
}

/* The oldest. But a user who has half of the log pushes out nobody else's. */
static struct swr_logged *victim(struct swr_incidents *incidents, const struct swr_owner *owner)
{
	struct swr_logged *logged, *own = NULL;
	u32 owned = 0;

	list_for_each_entry(logged, &incidents->log, node) {
		if (!swr_same_user(&logged->incident.owner, owner))
			continue;
		own = own ?: logged;
		if (++owned == MAX_INCIDENTS / 2)
			return own;
	}
	return list_first_entry(&incidents->log, struct swr_logged, node);
}

void swr_incident_add(struct swr_engine *engine, const struct swr_incident *incident)
{
	struct swr_incidents *incidents = &engine->incidents;
	struct swr_logged *logged;
	struct pid *pushed_out;
	unsigned long flags;

	trace_swroce_incident(swr_engine_device(engine)->ibdev.index, incident);
	if (incident->subject == SWROCE_SUBJECT_VERB)
		swr_port_count(&engine->port, SWR_CNT_REFUSED_VERBS, 1);
	get_pid(incident->owner.pid);

	spin_lock_irqsave(&incidents->lock, flags);
	if (incidents->count < MAX_INCIDENTS) {
		logged = &incidents->room[incidents->count];
	} else {
		logged = victim(incidents, &incident->owner);
		list_del(&logged->node);
	}
	pushed_out = logged->incident.owner.pid;
	logged->number = ++incidents->count;
	logged->time = ktime_get_real_ns();
	logged->incident = *incident;
	list_add_tail(&logged->node, &incidents->log);
	spin_unlock_irqrestore(&incidents->lock, flags);

	put_pid(pushed_out);
}

/* Gives @at_requester the cause for which our QP @qpn has refused it, if they have one user. */
bool swr_incident_recall(struct swr_engine *engine, u32 qpn, struct swr_incident *at_requester)
{
	struct swr_incidents *incidents = &engine->incidents;
	struct swr_logged *logged;
	unsigned long flags;
	bool found = false;

	spin_lock_irqsave(&incidents->lock, flags);
	list_for_each_entry_reverse(logged, &incidents->log, node) {
		const struct swr_incident *here = &logged->incident;

		if (here->qpn != qpn || here->subject != SWROCE_SUBJECT_PACKET || !here->fatal)
			continue;
		found = here->peer_qpn == at_requester->qpn &&
			swr_same_user(&here->owner, &at_requester->owner);
		if (found)
			at_requester->cause = here->cause;
		break;
	}
	spin_unlock_irqrestore(&incidents->lock, flags);
	return found;
}

/* Whether we have recorded the refusal of @verb that this thread's provider now reports. */
bool swr_incident_claim(struct swr_engine *engine, enum swroce_verb verb)
{
	struct swr_incidents *incidents = &engine->incidents;
	struct swr_logged *logged;
	unsigned long flags;
	bool found = false;

	spin_lock_irqsave(&incidents->lock, flags);
	list_for_each_entry_reverse(logged, &incidents->log, node) {
		if (logged->incident.thread != current->pid)
			continue;
		found |= logged->incident.verb == verb;
		logged->incident.thread = 0;
	}
	spin_unlock_irqrestore(&incidents->lock, flags);
	return found;
}
