// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "failslab.h"

#include <fcntl.h>

#include <charconv>
#include <filesystem>

namespace verbs {
namespace {

// The kernel counts down from this.
constexpr int64_t kTimes = 1'000'000'000;

// The RDMA core drops a completion event for which it finds no memory here, and the program
// sleeps for ever.
constexpr char kEventCache[] = "/sys/kernel/slab/kmalloc-64/failslab";

std::string knob(const char* name) {
    return std::string("/sys/kernel/debug/failslab/") + name;
}

}  // namespace

void choose_failing_caches(const std::set<std::string>& spared) {
    for (const auto& cache : std::filesystem::directory_iterator("/sys/kernel/slab")) {
        const std::string name = cache.path().filename();
        const bool checker = name.starts_with("kmemleak") || name.starts_with("debug_objects");

        write_text(cache.path() / "failslab", checker || spared.contains(name) ? "0" : "1");
    }
    write_text(knob("cache-filter"), "Y");
    // A stack trace for each would pass for a kernel report.
    write_text(knob("verbose"), "0");
}

NthAllocation::NthAllocation()
    : file_(open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC), "opening fail-nth") {
    write_text(knob("ignore-gfp-wait"), "N");
}

void NthAllocation::arm(unsigned nth) const {
    char text[16];
    const char* end = std::to_chars(text, std::end(text), nth).ptr;

    check(write(file_, text, end - text) < 0 ? -1 : 0, "writing fail-nth");
}

unsigned NthAllocation::disarm() const {
    char left[16] = {};

    check(pread(file_, left, sizeof(left) - 1, 0) > 0 ? 0 : -1, "reading fail-nth");
    arm(0);
    return std::stoul(left);
}

ScarceMemory::ScarceMemory(int percent) {
    write_text(kEventCache, "0");
    write_text(knob("ignore-gfp-wait"), "Y");
    write_text(knob("times"), std::to_string(kTimes));
    write_text(knob("probability"), std::to_string(percent));
}

ScarceMemory::~ScarceMemory() {
    write_text(knob("probability"), "0");
    write_text(kEventCache, "1");
}

int64_t ScarceMemory::failures() const {
    return kTimes - std::stoll(read_text(knob("times")));
}

}  // namespace verbs
