// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "child.h"

#include <sys/wait.h>

#include <csignal>
#include <cstdio>

#include "support/system.h"

namespace verbs {
namespace {

Child::End end_by(const std::exception& error) {
    const auto* failure = dynamic_cast<const std::system_error*>(&error);

    if (failure && failure->code().value() == ETIMEDOUT) return Child::End::kHung;
    return dynamic_cast<const WrongData*>(&error) ? Child::End::kWrongData : Child::End::kError;
}

}  // namespace

Child::Child(const std::function<void()>& body) {
    fflush(nullptr);
    pid_ = fork();
    check(pid_ < 0 ? -1 : 0, "fork");
    if (pid_) return;

    try {
        body();
    } catch (const std::exception& error) {
        snprintf(complaint_->text, sizeof(complaint_->text), "%s", error.what());
        _exit(static_cast<int>(end_by(error)));
    }
    _exit(static_cast<int>(End::kReturned));
}

bool Child::reap(int options) {
    int status = 0;

    if (!status_ && waitpid(pid_, &status, options) == pid_) status_ = status;
    return status_.has_value();
}

bool Child::ended() {
    return reap(WNOHANG);
}

Child::End Child::wait() {
    check(eventually([this] { return ended(); }, 300) ? 0 : ETIMEDOUT, "waiting for a child");
    return kill();
}

Child::End Child::kill() {
    if (!ended()) ::kill(pid_, SIGKILL);
    reap(0);

    const int status = status_.value_or(SIGABRT);
    if (WIFEXITED(status)) return static_cast<End>(WEXITSTATUS(status));
    return WTERMSIG(status) == SIGKILL ? End::kKilled : End::kCrashed;
}

uint64_t number_from(const char* variable, uint64_t otherwise) {
    const char* text = getenv(variable);

    return text && *text ? std::stoull(text) : otherwise;
}

}  // namespace verbs
