// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "check.h"

#include <poll.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace verbs {
namespace {

bool poll_one(int fd, int milliseconds) {
    pollfd entry = {.fd = fd, .events = POLLIN};
    const int ready = poll(&entry, 1, milliseconds);

    check(ready < 0 ? -1 : 0, "poll");
    return ready;
}

}  // namespace

void destroyed(int error) {
    if (!error) return;
    fprintf(stderr, "cannot destroy a verbs object: %s\n", strerror(error));
    abort();
}

void await_readable(int fd, const char* what, int seconds) {
    check(poll_one(fd, seconds * 1000) ? 0 : ETIMEDOUT, what);
}

bool readable(int fd) {
    return poll_one(fd, 0);
}

void shell(const std::string& command) {
    if (system(command.c_str())) throw std::runtime_error("failed: " + command);
}

}  // namespace verbs
