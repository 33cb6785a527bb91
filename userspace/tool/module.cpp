// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "module.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "error.h"
#include "system.h"

namespace swroce {
namespace {

constexpr int kUnloadTries = 50;
constexpr useconds_t kUnloadPause = 100'000;

// The last line that a command of kmod's printed, if it failed.
std::optional<std::string> complaint_of(const std::string& command) {
    const auto text = output_of("sh -c " + quoted("LC_ALL=C " + command + " 2>&1 && echo done; :"));
    const auto lines = split(text.value_or(""), "\n");
    if (lines.empty()) return command + " failed";
    return lines.back() == "done" ? std::nullopt : std::optional(lines.back());
}

}  // namespace

std::string Build::text() const {
    if (version.empty()) return "a build with no version";
    return checksum.empty() ? version : version + " (" + checksum + ")";
}

std::optional<std::string> module_info(const char* field, const char* module) {
    auto text = output_of(format("modinfo -F %s %s", field, module));
    if (text && text->ends_with('\n')) text->pop_back();
    return text;
}

bool is_loaded_module(const std::string& module) {
    return exists("/sys/module/" + module + "/initstate");
}

Build running_build() {
    return {first_line("/sys/module/swroce/version"), first_line("/sys/module/swroce/srcversion")};
}

std::optional<Build> installed_build() {
    const auto version = module_info("version");
    if (!version) return std::nullopt;
    return Build{*version, module_info("srcversion").value_or("")};
}

std::string parameter_path(const std::string& parameter) {
    return "/sys/module/swroce/parameters/" + parameter;
}

Parameters running_parameters() {
    Parameters parameters;
    for (const std::string& path : matching_paths(parameter_path("*")))
        parameters[split(path, "/").back()] = first_line(path);
    return parameters;
}

bool installed_module_takes(const std::string& parameter) {
    static const std::string kLines = "\n" + module_info("parm").value_or("");
    return kLines.find("\n" + parameter + ":") != kLines.npos;
}

// The kernel checks a module's signature, format and release before it finds its name taken.
void check_installed_module_loads() {
    const auto file = module_info("filename");
    if (!file) throw Error("no swroce module is installed for this kernel; see swroce doctor");

    const std::string complaint = complaint_of("insmod " + quoted(*file)).value_or("");
    if (!complaint.ends_with("File exists") && !complaint.ends_with("already in kernel"))
        throw Error("the installed module would not load: " + complaint);
}

void load_module(const Parameters& parameters) {
    std::string command = "modprobe swroce";
    for (const auto& [name, value] : parameters)
        command += " " + quoted(name) + "=" + quoted(value);
    if (const auto complaint = complaint_of(command)) throw Error(*complaint);
    // modprobe.d can put any command in its place.
    if (!is_loaded_module("swroce")) throw Error("modprobe did not load it; see /etc/modprobe.d");
}

// "modprobe -r" would take the RDMA core along, and with it the netns mode.
void unload_module() {
    for (int tries = 1; syscall(SYS_delete_module, "swroce", O_NONBLOCK); tries++) {
        if (errno != EWOULDBLOCK) throw Error(std::strerror(errno), errno);
        if (tries == kUnloadTries) throw Error("it is in use", errno);
        usleep(kUnloadPause);
    }
}

}  // namespace swroce
