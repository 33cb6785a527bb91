// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "namespaces.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <mntent.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <set>

#include "error.h"

namespace swroce {
namespace {

constexpr const char* kOwn = "/proc/thread-self/ns/net";
// The kernel's PROC_PID_INIT_INO.
constexpr ino_t kInitialPidNamespace = 0xeffffffc;

Visit* current_visit;

ino_t inode_of(const std::string& path) {
    struct stat status = {};
    return stat(path.c_str(), &status) ? 0 : status.st_ino;
}

// Does not wait for a file server.
dev_t file_system_of(const std::string& path) {
    struct statx status = {};
    if (statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, 0, &status)) return 0;
    return makedev(status.stx_dev_major, status.stx_dev_minor);
}

// Where the namespaces of any kind are mounted, for the process with this folder in /proc.
std::vector<std::string> mounted_namespaces(const std::string& process) {
    std::vector<std::string> paths;
    FILE* table = setmntent((process + "/mounts").c_str(), "re");
    if (!table) return paths;
    while (const mntent* mount = getmntent(table))
        if (!std::strcmp(mount->mnt_type, "nsfs")) paths.emplace_back(mount->mnt_dir);
    endmntent(table);
    return paths;
}

// Those with the best names come first.
std::vector<std::string> candidates(Search search) {
    std::vector<std::string> paths = mounted_namespaces("/proc/self");
    const std::vector<std::string> processes = matching_paths("/proc/[0-9]*");
    for (const std::string& process : processes) paths.push_back(process + "/ns/net");
    if (search == Search::kUsual) return paths;

    const dev_t nsfs = file_system_of(kOwn);
    std::set<ino_t> mount_namespaces = {inode_of("/proc/self/ns/mnt")};
    for (const std::string& process : processes) {
        const std::string root = process + "/root";
        if (mount_namespaces.insert(inode_of(process + "/ns/mnt")).second)
            for (const std::string& path : mounted_namespaces(process))
                paths.push_back(root + path);
        for (const std::string& path : matching_paths(process + "/task/*/ns/net"))
            paths.push_back(path);
        for (const std::string& path : matching_paths(process + "/fd/*"))
            if (file_system_of(path) == nsfs) paths.push_back(path);
    }
    return paths;
}

std::string name_for(const std::string& path) {
    constexpr std::string_view kNamed = "/run/netns/";
    return path.starts_with(kNamed) ? path.substr(kNamed.size()) : path;
}

// sysfs shows the namespace of whoever mounts it. This mount is attached nowhere.
int mount_sysfs() {
    const Descriptor context(int(syscall(SYS_fsopen, "sysfs", FSOPEN_CLOEXEC)));
    if (!context || syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0))
        return -1;
    return int(syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, 0));
}

}  // namespace

Namespace Namespace::own() {
    return {kOwn, ""};
}

Namespace::Namespace(const std::string& path, std::string name)
    : file_(std::make_shared<Descriptor>(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC))),
      name_(std::move(name)) {
    struct stat status = {};
    if (fstat(descriptor(), &status) == 0) inode_ = status.st_ino;
}

Visit::Visit(const Namespace& target)
    : origin_(Namespace::own()), moved_(target.inode() != origin_.inode()), outer_(current_visit) {
    if (!moved_) return;
    if (setns(target.descriptor(), CLONE_NEWNET))
        throw Error("cannot enter namespace " + target.name() + ": " + std::strerror(errno), errno);
    current_visit = this;
}

Visit::~Visit() {
    current_visit = outer_;
    // To go on would be to change the wrong namespace.
    if (moved_ && setns(origin_.descriptor(), CLONE_NEWNET)) std::abort();
}

std::string Visit::sysfs() {
    if (!current_visit) return "/sys";
    auto& mount = current_visit->sysfs_;
    if (!mount) mount = std::make_unique<Descriptor>(mount_sysfs());
    return *mount ? format("/proc/self/fd/%d", mount->get()) : "/sys";
}

void for_each_namespace(Search search, const std::function<void(const Namespace&)>& work) {
    const Namespace own = Namespace::own();
    work(own);
    // Whoever may not come back must not leave.
    if (setns(own.descriptor(), CLONE_NEWNET)) return;

    std::set<ino_t> seen = {own.inode()};
    for (const std::string& path : candidates(search)) {
        if (seen.contains(inode_of(path))) continue;
        const Namespace other(path, name_for(path));
        if (!other.is_open() || !seen.insert(other.inode()).second) continue;

        std::optional<Visit> visit;
        try {
            visit.emplace(other);
        } catch (const Error&) {
            // It is of another kind, or not ours to enter.
            continue;
        }
        work(other);
    }
}

bool in_first_namespace() {
    return inode_of("/proc/1/ns/net") == inode_of(kOwn);
}

bool sees_all_processes() {
    return inode_of("/proc/self/ns/pid") == kInitialPidNamespace;
}

}  // namespace swroce
