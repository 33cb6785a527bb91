// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether something else has UDP port 4791.
#include <unistd.h>

#include <cstdlib>

#include "doctor/checks.h"
#include "system.h"

namespace swroce {
namespace {

std::optional<std::string> inode_on_port() {
    constexpr size_t kLocalAddress = 1, kInode = 9;
    for (const char* table : {"/proc/net/udp", "/proc/net/udp6"})
        for (const std::string& line : split(read_file(table).value_or(""), "\n"))
            if (const auto fields = split(line, " ");
                fields.size() > kInode &&
                fields[kLocalAddress].ends_with(format(":%04X", kRocePort)))
                return fields[kInode];
    return std::nullopt;
}

// 0 for a socket of the kernel's, or of a process that we may not look into.
unsigned process_with(const std::string& inode) {
    for (const std::string& path : matching_paths("/proc/[0-9]*/fd/*")) {
        char target[64] = {};
        if (readlink(path.c_str(), target, sizeof target - 1) > 0 &&
            target == "socket:[" + inode + "]")
            return std::strtoul(split(path, "/")[1].c_str(), nullptr, 10);
    }
    return 0;
}

}  // namespace

void check_port(const Case& subject, Findings& findings) {
    if (!subject.devices.empty()) return findings.ok("swroce has UDP port 4791");
    const auto inode = inode_on_port();
    if (!inode) return findings.ok("UDP port 4791 is free");

    if (const unsigned pid = process_with(*inode))
        findings.fault(format("process %u (%s) has UDP port 4791", pid, process_name(pid).c_str()),
                       format("kill %u", pid));
    else if (exists("/sys/module/rdma_rxe"))
        findings.fault("rxe has UDP port 4791; unloading it removes its devices", "rmmod rdma_rxe");
    else
        findings.fault("UDP port 4791 is in use, by a tunnel or another user; find out which",
                       "ss -ulpn sport = 4791; ip -d link | grep -B 2 'port 4791'");
}

}  // namespace swroce
