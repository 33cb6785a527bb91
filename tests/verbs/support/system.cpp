// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "system.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <chrono>

namespace verbs {

std::string read_text(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path.c_str());
    std::string text;
    char block[4096];

    while (const ssize_t length = read(file, block, sizeof(block))) {
        check(length < 0 ? -1 : 0, path.c_str());
        text.append(block, length);
    }
    return text;
}

void write_text(const std::string& path, const std::string& text) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC), path.c_str());

    check(write(file, text.data(), text.size()) < 0 ? -1 : 0, path.c_str());
}

int64_t read_field(const std::string& path, const std::string& name) {
    const std::string text = "\n" + read_text(path);
    const size_t at = std::min(text.find("\n" + name + " "), text.find("\n" + name + "\t"));

    if (at == std::string::npos) throw std::runtime_error("no " + name + " in " + path);
    return std::stoll(text.substr(at + 1 + name.size()));
}

uint64_t device_counter(int device, const std::string& name) {
    // The core keeps a reading until the next tick.
    usleep(12'000);
    return std::stoull(read_text("/sys/class/infiniband/swr" + std::to_string(device) +
                                 "/ports/1/hw_counters/" + name));
}

void fork_and_wait() {
    const pid_t child = fork();

    if (!child) _exit(0);
    if (child > 0) waitpid(child, nullptr, 0);
}

bool eventually(const std::function<bool()>& condition, int seconds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);

    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        usleep(20'000);
    }
    return true;
}

}  // namespace verbs
