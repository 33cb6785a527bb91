// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The ways in which a post can fail. None of this is on the data path.
#pragma once

#include <infiniband/verbs.h>

#include "ring.h"

namespace swroce {

struct Cause {
    swroce_reason reason = SWROCE_REASON_MALFORMED_REQUEST;
    uint64_t value = 0;
    uint64_t limit = 0;
};

// Whose ring it is. Use it under that ring's lock.
class Poster {
public:
    Poster() = default;
    // `qp` is null for an SRQ.
    Poster(ibv_context* context, const ibv_qp* qp, swroce_verb verb)
        : context_(context), qp_(qp), verb_(verb) {}

    // Returns 0 if a post may begin, and else its errno.
    int admit(const Ring& ring) { return ring.is_open() ? 0 : admit_slowly(ring.flags()); }

    // These return the errno.
    [[gnu::cold]] int reject(const Cause& cause) const { return refuse(EINVAL, cause); }
    // A program may well post until a queue is full, so each reason is reported only once.
    [[gnu::cold]] int overflow(swroce_reason reason, const Ring& ring);

private:
    [[gnu::cold]] int admit_slowly(uint32_t flags) const;
    int refuse(int error, const Cause& cause) const;

    ibv_context* context_ = nullptr;
    const ibv_qp* qp_ = nullptr;
    swroce_verb verb_ = SWROCE_VERB_NONE;
    uint32_t overflows_ = 0;  // a bit for each reason
};

}  // namespace swroce
