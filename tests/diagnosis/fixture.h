// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <rdma/swroce-why.h>

#include <algorithm>
#include <string>

#include "../verbs/fixture.h"
#include "../verbs/support/system.h"

namespace verbs {

// What a command prints. It must succeed.
std::string output_of(const std::string& command);
std::string hex(uint64_t number);

testing::AssertionResult has(const std::string& text, const std::string& part);
testing::AssertionResult failed_for(const ibv_wc& wc, ibv_wc_status status, swroce_reason reason);

// The lines of "swroce why" that are about this QP, and the last of all.
std::string why(const Endpoint& endpoint);
std::string latest_why();

// Retries that run out within a second, for a peer that will never answer.
constexpr Options kHasty = {.timeout = 14, .retries = 3, .rnr_retries = 2, .rnr_timer = 1};

class DiagnosisTest : public VerbsTest {
protected:
    Request write(size_t size = 64, uint64_t id = 0) const {
        return write_to(remote.at(0), size, id);
    }
    Request read(size_t size = 64, uint64_t id = 0) const {
        return {.opcode = IBV_WR_RDMA_READ,
                .sges = {local.sge(0, size)},
                .remote = remote.at(0),
                .id = id};
    }
    Request send(size_t size = 64, uint64_t id = 0) const {
        return {.sges = {local.sge(0, size)}, .id = id};
    }
};

// Takes `endpoint` to RTR with the attributes that suit `peer`, after `change`. Returns the errno.
int try_rtr(const Endpoint& endpoint, const Endpoint& peer, const ibv_ah_attr& path,
            const std::function<void(ibv_qp_attr&, int&)>& change);

}  // namespace verbs
