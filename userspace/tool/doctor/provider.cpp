// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether a verbs program, started as we were, could use the devices.
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "doctor/checks.h"
#include "provider_files.h"
#include "rdma.h"
#include "system.h"

namespace swroce {
namespace {

constexpr rlim_t kAmpleMemlock = 256 << 20;

bool check_node(const std::optional<CharDevice>& node, const std::string& module,
                Findings& findings) {
    if (!node)
        findings.fault("the module " + module + " is not loaded, and did not load by itself",
                       "modprobe " + module);
    else if (!exists(node->path))
        findings.fault(node->path + " is missing; a container needs --device /dev/infiniband",
                       format("mkdir -p /dev/infiniband && mknod -m 666 %s c %u %u",
                              node->path.c_str(), major(node->number), minor(node->number)));
    else if (!Descriptor(open(node->path.c_str(), O_RDWR | O_CLOEXEC)))
        findings.fault(format("cannot open %s: %s", node->path.c_str(), std::strerror(errno)),
                       "chmod 666 " + node->path);
    else
        return true;
    return false;
}

// Returns 0 or an errno; ENODEV if libibverbs does not list it.
int try_to_open(const std::string& name) {
    const std::unique_ptr<ibv_device*[], void (*)(ibv_device**)> list(ibv_get_device_list(nullptr),
                                                                      ibv_free_device_list);
    for (size_t i = 0; list && list[i]; i++) {
        if (name != ibv_get_device_name(list[i])) continue;
        ibv_context* context = ibv_open_device(list[i]);
        return context ? ibv_close_device(context) : errno;
    }
    return ENODEV;
}

void explain_absence(Findings& findings) {
    if (const auto provider = ProviderFiles::find())
        findings.fault("the provider, " + provider->stem +
                           ", does not serve this libibverbs, which ibv_devices will confirm; "
                           "install a newer swroce from its source folder",
                       "make install-provider");
    else
        findings.fault(
            "libibverbs finds no provider for swroce; a container gets its host's through swroce "
            "cdi, and a host installs it from its source folder",
            "make install-provider");
}

// Such an environment has its own libibverbs, which does not read /etc.
void check_conda(const ProviderFiles& provider, Findings& findings) {
    const char* variable = std::getenv("CONDA_PREFIX");
    const std::string prefix = variable ? variable : "";
    if (prefix.empty() || !exists(prefix + "/lib/libibverbs.so.1")) return;

    const std::string file = prefix + kDriverFile;
    if (ProviderFiles::from_environment() || ProviderFiles::named_in(file))
        return findings.ok("the conda environment " + prefix + " has the provider");
    findings.fault("the conda environment " + prefix +
                       " has its own libibverbs, which lists no swroce device until it is told of "
                       "the provider",
                   "echo driver " + quoted(provider.stem) + " > " + quoted(file));
}

// What we cannot see from here: a program with another libibverbs than ours.
void check_other_libraries(Findings& findings) {
    const auto provider = ProviderFiles::find();
    if (!provider) return;

    check_conda(*provider, findings);
    findings.ok(
        "a program that still lists no device has its own libibverbs: give a container the "
        "spec of swroce cdi, another prefix RDMAV_DRIVERS=" +
        provider->stem + ", and a static link the object of make static-provider");
}

bool check_open(const Device& device, Findings& findings) {
    const int error = try_to_open(device.name);
    if (!error)
        findings.ok("libibverbs opens " + device.name);
    else if (error == ENODEV)
        explain_absence(findings);
    else if (error == EPROTONOSUPPORT)
        findings.fault(
            "the provider does not match the loaded module or libibverbs; install one "
            "release from its source folder, and load its module",
            "make install && swroce reload");
    else
        findings.fault("libibverbs cannot open " + device.name + ": " + std::strerror(error) +
                           "; a limit of the rdma cgroup, or the kernel's log, may say why",
                       "dmesg | tail");
    return !error;
}

}  // namespace

void check_provider(const Case& subject, Findings& findings) {
    if (subject.devices.empty()) return;

    Rdma rdma;
    bool opened = false;
    for (const Device& device : subject.devices) {
        if (!device.index) continue;
        if (check_node(rdma.verbs_node(*device.index), "ib_uverbs", findings))
            opened |= check_open(device, findings);
    }
    check_node(rdma.cm_node(), "rdma_ucm", findings);
    if (opened) check_other_libraries(findings);
}

void check_memlock(const Case& /*subject*/, Findings& findings) {
    rlimit limit = {};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY) return findings.ok("unlimited");

    const std::string text =
        format("without CAP_IPC_LOCK, a program can register %lu KiB", limit.rlim_cur >> 10);
    if (limit.rlim_cur >= kAmpleMemlock) return findings.ok(text);
    findings.warning(
        text + "; raise that and log in again, or give a service LimitMEMLOCK=infinity",
        "echo '* - memlock unlimited' > /etc/security/limits.d/swroce.conf");
}

}  // namespace swroce
