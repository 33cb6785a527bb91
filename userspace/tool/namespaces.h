// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The host's network namespaces, and working inside one. Both take root.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>

#include "system.h"

namespace swroce {

// A copy keeps the namespace alive.
class Namespace {
public:
    // The one that this thread is in. Its name is empty.
    static Namespace own();
    // `path` is a file of nsfs. Check the result with is_open().
    Namespace(const std::string& path, std::string name);

    // As "ip netns" has it, or else a path that nsenter --net takes.
    const std::string& name() const { return name_; }
    // " in namespace NAME", or nothing for our own.
    std::string where() const { return name_.empty() ? "" : " in namespace " + name_; }
    bool is_open() const { return inode_ != 0; }
    ino_t inode() const { return inode_; }
    int descriptor() const { return file_->get(); }

private:
    std::shared_ptr<Descriptor> file_;
    std::string name_;
    ino_t inode_ = 0;
};

// While this lasts, new sockets and sysfs() are those of another namespace.
class Visit {
public:
    explicit Visit(const Namespace& target);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    // The folder that stands for /sys.
    static std::string sysfs();

private:
    Namespace origin_;
    bool moved_;
    Visit* outer_;
    std::unique_ptr<Descriptor> sysfs_;
};

enum class Search {
    // Those that a process is in, or that are mounted here.
    kUsual,
    // Also those that only a thread, an open file or another mount namespace holds.
    kThorough,
};

// Calls `work` inside each one that we may enter, our own first.
void for_each_namespace(Search search, const std::function<void(const Namespace&)>& work);

// Whether we are in the network namespace of process 1.
bool in_first_namespace();
// Outside the initial PID namespace, the RDMA core hides kernel users and other processes.
bool sees_all_processes();

}  // namespace swroce
