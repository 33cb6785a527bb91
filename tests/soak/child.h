// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#include <functional>
#include <new>
#include <optional>
#include <string>

#include "support/region.h"

namespace verbs {

// A T that children share with their parent, and that is still there when one is killed.
template <class T>
class Shared {
public:
    Shared()
        : object_(static_cast<T*>(mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                                       MAP_SHARED | MAP_ANONYMOUS, -1, 0))) {
        check(object_ == MAP_FAILED ? -1 : 0, "mmap");
        new (object_) T();
    }
    Shared(const Shared&) = delete;
    Shared& operator=(const Shared&) = delete;
    ~Shared() { munmap(object_, sizeof(T)); }

    T* operator->() const { return object_; }
    T& operator*() const { return *object_; }

private:
    T* object_;
};

// What no failure of a link, a peer or a device excuses.
struct WrongData : std::runtime_error {
    using runtime_error::runtime_error;
};

// A process that runs `body`. It is killed if it outlives this object.
class Child {
public:
    enum class End { kReturned, kError, kHung, kWrongData, kKilled, kCrashed };

    explicit Child(const std::function<void()>& body);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() { kill(); }

    bool ended();
    // Throws if it does not end.
    End wait();
    // With SIGKILL. Returns how it ended, which may have been earlier.
    End kill();
    // What it threw.
    std::string complaint() const { return complaint_->text; }

private:
    struct Complaint {
        char text[256];
    };

    bool reap(int options);

    Shared<Complaint> complaint_;
    pid_t pid_;
    std::optional<int> status_;
};

// A number from the environment.
uint64_t number_from(const char* variable, uint64_t otherwise);

}  // namespace verbs
