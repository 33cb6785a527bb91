// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Deferred work is charged to the cgroup of its owner, which stays a cgroup like any other.
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "bed.h"

namespace verbs {
namespace {

// A child in a cgroup, which writes 8 MiB after 8 MiB.
class Cgroup : public Bed {
protected:
    Cgroup() {
        check(mount("none", "/sys/fs/cgroup", "cgroup2", 0, nullptr) && errno != EBUSY ? -1 : 0,
              "mount");
        write_text("/sys/fs/cgroup/cgroup.subtree_control", "+cpu");
    }

    void TearDown() override {
        if (child_) stop();
        Bed::TearDown();
    }

    void start(const Place& peer, const std::string& cpu_max = "max") {
        check(mkdir(folder.c_str(), 0755), "mkdir");
        write_text(folder + "cpu.max", cpu_max);
        child_ = fork();
        check(child_ < 0 ? -1 : 0, "fork");
        if (child_) return;
        try {
            write_text(folder + "cgroup.procs", "0");
            stream(peer);
        } catch (const std::exception& error) {
            fprintf(stderr, "%s\n", error.what());
        }
        _exit(1);
    }

    void stop() {
        int status = 0;

        kill(child_, SIGKILL);
        waitpid(std::exchange(child_, 0), &status, 0);
        EXPECT_TRUE(WIFSIGNALED(status)) << "the stream has failed";
        EXPECT_EQ(rmdir(folder.c_str()), 0) << "a thread is left in the cgroup";
    }

    void await_worker() const {
        await("the worker to join the cgroup",
              [&] { return std::ranges::count(read_text(folder + "cgroup.procs"), '\n') > 1; });
    }

    const std::string folder = "/sys/fs/cgroup/streaming/";

private:
    // With contexts of its own, as another program would have.
    void stream(const Place& peer) const {
        const auto number = [](const Place& end) { return stoi(name_of(end.device).substr(3)); };
        const Device from(number(here)), to(number(peer));
        const Region source(from.pd(), 8 * kMiB), target(to.pd(), 8 * kMiB);
        const Pair pair({from, here.address}, {to, peer.address},
                        {.mtu = IBV_MTU_4096, .timeout = 14});
        const Request write = {
            .opcode = IBV_WR_RDMA_WRITE, .sges = {source.sge()}, .remote = target.at(0)};

        for (int i = 0; i < 16; i++) pair.a.post(write);
        while (pair.a.next().status == IBV_WC_SUCCESS) pair.a.post(write);
    }

    pid_t child_ = 0;
};

class TimedCgroup : public Cgroup {
protected:
    void SetUp() override { skip_without_meter(); }

    void expect_the_rest_to_be_left(const Place& peer) {
        const double alone = progress_in(100ms);

        start(peer, "10000 100000");
        await("the stream", [&] { return counter(near, "tx_bytes") > 32 * kMiB; });
        const uint64_t before = counter(near, "tx_bytes");
        EXPECT_GE(noted("left to others", progress_in(500ms) / alone), 0.7);
        EXPECT_GT(counter(near, "tx_bytes") - before, 16 * kMiB);
    }
};

TEST_F(TimedCgroup, PaysForItsStreamOnOneDevice) {
    expect_the_rest_to_be_left(here);
}

TEST_F(TimedCgroup, PaysForItsStreamOverVeth) {
    expect_the_rest_to_be_left(there);
}

using TwoCpusCgroup = Cgroup;

TEST_F(TwoCpusCgroup, CanBeFrozenAndThawed) {
    start(here);
    await_worker();
    write_text(folder + "cgroup.freeze", "1");
    await("the freezer", [&] { return read_field(folder + "cgroup.events", "frozen"); });
    write_text(folder + "cgroup.freeze", "0");
    await_worker();
}

// The later rounds kill the owner at various points of the worker's way into the cgroup.
TEST_F(TwoCpusCgroup, CanBeRemovedAsSoonAsItsOwnerHasGone) {
    for (int round = 0; round < 6; round++) {
        const uint64_t before = counter(near, "tx_bytes");

        start(here);
        if (!round) await_worker();
        await("the stream", [&] { return counter(near, "tx_bytes") > before; });
        std::this_thread::sleep_for(round * 10ms);
        stop();
    }
}

}  // namespace
}  // namespace verbs
