// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "datapath/explain.h"
#include "verbs/call.h"

/* Records the refusal, and returns @err. */
int swr_refuse(const struct swr_call *call, int err, const struct swr_cause *cause)
{
	struct swr_incident incident = {
		.cause = *cause,
		.owner = swr_owner_of(call->res),
		.subject = SWROCE_SUBJECT_VERB,
		.verb = call->verb,
		.error = -err,
		.qpn = call->qpn,
	};

	if (call->peer)
		incident.peer = *call->peer;
	if (incident.owner.pid && !call->reported)
		incident.thread = current->pid;
	swr_incident_add(call->engine, &incident);
	return err;
}

/* The caller returns -EINVAL if it is not. */
bool swr_in_range(const struct swr_call *call, const char *field, u64 value, u64 least, u64 most)
{
	if (value >= least && value <= most)
		return true;
	swr_refuse(call, -EINVAL, &SWR_CAUSE(OUT_OF_RANGE, .field = field, .value = value,
					     .limit = value < least ? least : most));
	return false;
}

/* Returns 0, or the error with which an injected fault ends the call. */
int swr_call_fault(const struct swr_call *call)
{
	struct swr_owner owner = swr_owner_of(call->res);
	struct swr_occasion occasion = {
		.fits[SWROCE_FAULT_KIND_VERB] = BIT(call->verb),
		.owner = &owner,
		.qpn = call->qpn,
	};
	struct swr_effect effect;
	struct swr_cause cause;

	if (!swr_faults_hit(call->engine, &occasion, &effect))
		return 0;
	cause = swr_injected(effect.id);
	return swr_refuse(call, -effect.error, &cause);
}
