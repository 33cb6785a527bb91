// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fixture.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace verbs {
namespace {

testing::AssertionResult unexpected(const ibv_wc& wc) {
    return testing::AssertionFailure()
           << "request " << wc.wr_id << " ended with \"" << ibv_wc_status_str(wc.status)
           << "\", opcode " << wc.opcode;
}

ibv_wc_opcode completion_of(ibv_wr_opcode opcode) {
    if (opcode == IBV_WR_RDMA_READ) return IBV_WC_RDMA_READ;
    return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM ? IBV_WC_SEND
                                                                   : IBV_WC_RDMA_WRITE;
}

void expect_receive(const Endpoint& receiver, const Request& sent, size_t size) {
    const ibv_wc wc = receiver.next();
    const bool write = sent.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    const bool immediate = sent.opcode != IBV_WR_SEND;

    ASSERT_TRUE(succeeded(wc, write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV, ~sent.id));
    EXPECT_EQ(wc.byte_len, size);
    EXPECT_EQ(wc.qp_num, receiver.number());
    EXPECT_EQ(wc.wc_flags & IBV_WC_WITH_IMM, immediate ? unsigned{IBV_WC_WITH_IMM} : 0);
    if (immediate) {
        EXPECT_EQ(wc.imm_data, sent.immediate);
    }
}

}  // namespace

testing::AssertionResult succeeded(const ibv_wc& wc, ibv_wc_opcode opcode, uint64_t id) {
    if (wc.status == IBV_WC_SUCCESS && wc.opcode == opcode && wc.wr_id == id)
        return testing::AssertionSuccess();
    return unexpected(wc);
}

testing::AssertionResult failed(const ibv_wc& wc, ibv_wc_status status, uint64_t id) {
    return wc.status == status && wc.wr_id == id ? testing::AssertionSuccess() : unexpected(wc);
}

int error_of(const void* object) {
    return object ? 0 : errno;
}

int status_without_system_calls(const std::function<bool()>& body) {
    const pid_t child = fork();
    int status = 0;

    if (!child) syscall(SYS_exit, prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) ? 2 : !body());
    check(waitpid(child, &status, 0) == child ? 0 : -1, "waitpid");
    return status;
}

void in_child(const std::function<void()>& body) {
    fflush(nullptr);
    const pid_t child = fork();
    int status = 0;

    ASSERT_GE(child, 0);
    if (!child) {
        EXPECT_NO_THROW(body());
        fflush(nullptr);
        _exit(testing::Test::HasFailure());
    }
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0) << "the wait status of the child";
}

void VerbsTest::transfer(const Endpoint& a, const Endpoint& b, ibv_wr_opcode opcode, size_t size,
                         unsigned flags) {
    // Both are odd, and close below a page boundary.
    constexpr size_t kLocalOffset = 4093;
    constexpr size_t kRemoteOffset = 4091;
    constexpr size_t kGuard = 8;

    SCOPED_TRACE(testing::Message() << "opcode " << opcode << ", " << size << " bytes");
    const bool read = opcode == IBV_WR_RDMA_READ;
    const bool receives = !read && opcode != IBV_WR_RDMA_WRITE;
    const Bytes here = local.part(kLocalOffset - kGuard, size + 2 * kGuard);
    const Bytes there = remote.part(kRemoteOffset - kGuard, size + 2 * kGuard);
    const Bytes source = read ? there : here;
    const Bytes target = read ? here : there;
    const Request request = {.opcode = opcode,
                             .sges = {local.sge(kLocalOffset, size)},
                             .remote = remote.at(kRemoteOffset),
                             .id = 0xfedc'ba98'0000'0000 + size,
                             .flags = IBV_SEND_SIGNALED | flags,
                             .immediate = static_cast<uint32_t>(0x8000'0000 + size)};

    fill(source);
    memset(target.data(), 0, target.size());
    if (receives) b.receive({remote.sge(kRemoteOffset, size + kGuard)}, ~request.id);

    const ibv_wc wc = a.run(request);
    ASSERT_TRUE(succeeded(wc, completion_of(opcode), request.id));
    EXPECT_EQ(wc.qp_num, a.number());
    if (read) {
        EXPECT_EQ(wc.byte_len, size);
    }
    if (receives) expect_receive(b, request, size);
    EXPECT_TRUE(same(source.subspan(kGuard, size), target.subspan(kGuard, size)));
    EXPECT_TRUE(blank(target.first(kGuard)) && blank(target.last(kGuard)));
}

void VerbsTest::expect_event(const Device& device, ibv_event_type type, const void* object) {
    const ibv_async_event event = device.next_event();

    EXPECT_EQ(event.event_type, type) << ibv_event_type_str(event.event_type);
    EXPECT_EQ(static_cast<const void*>(event.element.qp), object);
}

}  // namespace verbs
