// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <iterator>
#include <sstream>
#include <vector>

namespace verbs {

Process::Process(const std::string& command, const std::string& input)
    : description_(command + "\n" + input),
      output_(memfd_create("output", MFD_CLOEXEC), "memfd_create") {
    const Descriptor source(memfd_create("input", MFD_CLOEXEC), "memfd_create");
    std::istringstream stream(command);
    std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    std::vector<char*> arguments(words.size() + 1);
    posix_spawn_file_actions_t actions;

    for (size_t i = 0; i < words.size(); i++) arguments[i] = words[i].data();
    // wg warns when it writes a key to a file that others can read.
    check(fchmod(output_, 0600), "fchmod");
    check(pwrite(source, input.data(), input.size(), 0) < 0 ? -1 : 0, "pwrite");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_, STDERR_FILENO);
    const int error =
        posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    check(error, command.c_str());
}

Process::~Process() {
    if (!pid_) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

bool Process::succeeds() {
    const Descriptor ended(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)), "pidfd_open");
    int status = 0;

    await_readable(ended, description_.c_str());
    check(waitpid(pid_, &status, 0) < 0 ? -1 : 0, "waitpid");
    pid_ = 0;
    return status == 0;
}

std::string Process::finish() {
    if (!succeeds()) throw std::runtime_error("failed: " + description_ + "\n" + output());
    return output();
}

std::string Process::output() const {
    return read_text("/proc/self/fd/" + std::to_string(output_));
}

void await(const std::string& what, const std::function<bool()>& condition) {
    if (!eventually(condition)) throw std::runtime_error("gave up waiting for " + what);
}

}  // namespace verbs
