// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "support/endpoint.h"

namespace verbs {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = kKiB * kKiB;

constexpr ibv_wr_opcode kDataOpcodes[] = {IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE,
                                          IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ};

testing::AssertionResult succeeded(const ibv_wc& wc, ibv_wc_opcode opcode, uint64_t id = 0);
testing::AssertionResult failed(const ibv_wc& wc, ibv_wc_status status, uint64_t id = 0);

// The errno of a verb that returned null, or 0.
int error_of(const void* object);

// Runs `body` in a child process. A failed expectation there fails the test.
void in_child(const std::function<void()>& body);

// The wait status of a child that runs `body` and is killed by its first system call.
int status_without_system_calls(const std::function<bool()>& body);

// The two ends of the guest's veth pair, each with a region. A link's `a` is near and its `b` far.
class VerbsTest : public testing::Test {
protected:
    // Moves `size` bytes from a to b, or back for a READ. Checks the completions at both ends,
    // the bytes, and that their neighbours are untouched.
    void transfer(const Endpoint& a, const Endpoint& b, ibv_wr_opcode opcode, size_t size,
                  unsigned flags = 0);
    void transfer(const Link& link, ibv_wr_opcode opcode, size_t size, unsigned flags = 0) {
        transfer(link.a, link.b, opcode, size, flags);
    }

    // A WRITE of the first `size` bytes of `local`.
    Request write_to(Remote target, size_t size = 64, uint64_t id = 0) const {
        return {
            .opcode = IBV_WR_RDMA_WRITE, .sges = {local.sge(0, size)}, .remote = target, .id = id};
    }

    static void expect_event(const Device& device, ibv_event_type type, const void* object);

    static constexpr size_t kRegionSize = 128 * kKiB;

    Device near{0};
    Device far{1};
    Region local{near.pd(), kRegionSize};
    Region remote{far.pd(), kRegionSize};
};

// Runs a command now, and another at the end of the scope.
class Setting {
public:
    Setting(const std::string& command, std::string undo) : undo_(std::move(undo)) {
        shell(command);
    }
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;
    ~Setting() { EXPECT_EQ(system(undo_.c_str()), 0) << undo_; }

private:
    std::string undo_;
};

}  // namespace verbs
