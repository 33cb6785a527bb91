// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A Container Device Interface spec, by which a runtime adds swroce to an unchanged image.
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

#include "command.h"
#include "device.h"
#include "error.h"
#include "json.h"
#include "provider_files.h"
#include "rdma.h"

namespace swroce {
namespace {

// The first that allows a name to start with a digit. Podman 4.3 knows no later one.
constexpr const char* kCdiVersion = "0.5.0";
constexpr const char* kKind = "swroce/rdma";
constexpr const char* kAll = "all";

// One bad name would make a runtime drop the whole spec.
bool suits_cdi(const std::string& name) {
    const auto plain = [](unsigned char c) { return std::isalnum(c) != 0; };
    const auto inner = [&](char c) { return plain(c) || c == '_' || c == '-' || c == '.'; };

    return name != kAll && plain(name.front()) && plain(name.back()) &&
           std::ranges::all_of(name, inner);
}

// Without its numbers, which the runtime reads from the host's file as each container starts.
Json node_json(const std::optional<CharDevice>& node, const std::string& module) {
    struct stat status = {};

    if (!node) throw Error("the module " + module + " is not loaded; see swroce doctor");
    if (stat(node->path.c_str(), &status))
        throw Error(node->path + " is missing; see swroce doctor");
    return Json::object()
        .set("path", node->path)
        .set("permissions", Json("rw"))
        .set("fileMode", uint64_t{status.st_mode & ACCESSPERMS});
}

Json device_json(const std::string& name, const Json& nodes) {
    return Json::object()
        .set("name", name)
        .set("containerEdits", Json::object().set("deviceNodes", nodes));
}

Json devices_json(const std::vector<Device>& devices, Rdma& rdma) {
    Json list = Json::array(), all = Json::array();
    bool any = false;

    for (const Device& device : devices) {
        if (!device.index) continue;

        const Json node = node_json(rdma.verbs_node(*device.index), "ib_uverbs");
        any = true;
        all.push(node);
        if (suits_cdi(device.name))
            list.push(device_json(device.name, Json::array().push(node)));
        else
            std::fprintf(stderr, "swroce: CDI cannot name a device '%s'; it is only in %s=%s\n",
                         device.name.c_str(), kKind, kAll);
    }
    if (!any) throw Error("every swroce device is in another namespace; see swroce doctor");
    return list.push(device_json(kAll, all));
}

Json mount_json(const std::string& path) {
    Json options = Json::array();
    for (const char* option : {"bind", "ro", "nosuid", "nodev"}) options.push(Json(option));
    return Json::object().set("hostPath", path).set("containerPath", path).set("options", options);
}

// The variable reaches a libibverbs under any prefix, and the .driver file a program that has lost
// its environment, as one started by sshd has.
Json shared_edits_json(const ProviderFiles& provider, Rdma& rdma) {
    const auto installed = ProviderFiles::named_in(kDriverFile);
    Json mounts = Json::array();

    for (const std::string& path : provider.paths) mounts.push(mount_json(path));
    if (installed && installed->stem == provider.stem) mounts.push(mount_json(kDriverFile));
    return Json::object()
        .set("env", Json::array().push("RDMAV_DRIVERS=" + provider.stem))
        .set("deviceNodes", Json::array().push(node_json(rdma.cm_node(), "rdma_ucm")))
        .set("mounts", mounts);
}

int run(const Arguments& arguments) {
    const std::vector<Device> devices = select_devices(arguments.words);
    const auto provider = ProviderFiles::find();
    if (!provider) throw Error("the provider is not installed; see swroce doctor");

    Rdma rdma;
    Json::object()
        .set("cdiVersion", Json(kCdiVersion))
        .set("kind", Json(kKind))
        .set("devices", devices_json(devices, rdma))
        .set("containerEdits", shared_edits_json(*provider, rdma))
        .print();
    return 0;
}

}  // namespace

const Command kCdi = {
    "cdi",
    "[DEVICE]",
    "print the spec that brings swroce into an unchanged container image",
    "Prints a Container Device Interface spec for every device, or for DEVICE. With it a runtime\n"
    "gives a container the device's file, rdma_cm and this host's provider. Write it again after\n"
    "a device is added, and after an upgrade of swroce.\n"
    "\n"
    "  mkdir -p /etc/cdi && swroce cdi > /etc/cdi/swroce.json\n"
    "  podman run --device swroce/rdma=swr0 ...    or swroce/rdma=all\n",
    {},
    1,
    run,
};

}  // namespace swroce
