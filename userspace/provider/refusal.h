// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Telling the module of a verb that has failed, for "swroce why".
#pragma once

#include <infiniband/verbs.h>
#include <rdma/swroce-abi.h>

#include <cerrno>
#include <type_traits>

namespace swroce {

// Returns the refusal's error, which is also left in errno. A module may be too old to listen.
[[gnu::cold]] int refuse(const ibv_context* context, const swroce_refusal& refusal);

// What can be made of a verb's arguments, for the errors that the RDMA core gives unexplained.
void explain(swroce_refusal& refusal, ibv_qp* qp, ibv_qp_attr* attr, int mask);
void explain(swroce_refusal& refusal, ibv_pd* pd, ibv_ah_attr* attr);
void explain(swroce_refusal& refusal, ibv_pd* pd, void* address, size_t length, uint64_t iova,
             int access);

template <class Object, class... Rest>
void explain(swroce_refusal& refusal, Object* object, Rest... /*unused*/) {
    if constexpr (std::is_same_v<Object, ibv_qp>) refusal.qpn = object->qp_num;
    if (refusal.error == EBUSY) refusal.reason = SWROCE_REASON_IN_USE;
}

// The verb `Function`, which reports its failures.
template <swroce_verb Verb, auto Function>
struct Reporting;

template <swroce_verb Verb, class Result, class Object, class... Rest,
          Result (*Function)(Object*, Rest...)>
struct Reporting<Verb, Function> {
    static Result call(Object* object, Rest... rest) {
        const Result result = Function(object, rest...);
        swroce_refusal refusal = {.verb = Verb, .reason = SWROCE_REASON_REFUSED};

        if constexpr (std::is_pointer_v<Result>)
            refusal.error = result ? 0 : errno;
        else
            refusal.error = result;
        if (!refusal.error) return result;

        explain(refusal, object, rest...);
        if constexpr (std::is_same_v<Object, ibv_context>)
            refuse(object, refusal);
        else
            refuse(object->context, refusal);
        return result;
    }
};

}  // namespace swroce
