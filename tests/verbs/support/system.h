// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Files of /proc and /sys, and waiting for what they say.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <functional>
#include <string>

#include "check.h"

namespace verbs {

class Descriptor {
public:
    Descriptor(int fd, const char* what) : fd_(fd) { check(fd < 0 ? -1 : 0, what); }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(fd_); }

    operator int() const { return fd_; }

private:
    int fd_;
};

std::string read_text(const std::string& path);
void write_text(const std::string& path, const std::string& text);
// The number after `name`, in a file with one name a line.
int64_t read_field(const std::string& path, const std::string& name);

// One of "rdma statistic" for swr0 or swr1.
uint64_t device_counter(int device, const std::string& name);

// Shares all pages with a child for a moment. Where memory is scarce there may be none.
void fork_and_wait();

// Whether `condition` comes true. The limit only turns a hang into a failure.
bool eventually(const std::function<bool()>& condition, int seconds = 60);

}  // namespace verbs
