// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What else on this host takes a device's packets, or cannot use the device as it is.
#include <filesystem>

#include "doctor/checks.h"
#include "module.h"
#include "system.h"
#include "targets.h"

namespace swroce {
namespace {

// `folder` is that of an RDMA device of the NIC's, in sysfs.
void check_adapter(const Device& device, const std::filesystem::path& folder, Findings& findings) {
    // An iWARP adapter is of type 4, and leaves UDP alone.
    if (folder.filename() == device.name || !first_line(folder / "node_type").starts_with("1:"))
        return;

    std::error_code gone;
    const std::string slot = std::filesystem::canonical(folder / "../..", gone).filename();
    findings.warning(
        format("%s: the NIC of %s has RoCE of its own, as %s, and takes UDP port 4791 before the "
               "kernel sees it; use that device, or switch its RoCE off",
               device.name.c_str(), device.netdev.name.c_str(), folder.filename().c_str()),
        format("devlink dev param set pci/%s name enable_roce value false cmode driverinit && "
               "devlink dev reload pci/%s",
               slot.c_str(), slot.c_str()));
}

}  // namespace

void check_adapters(const Case& subject, Findings& findings) {
    for (const Device& device : subject.devices)
        // The second is for the ports of a bond or a bridge.
        for (const char* nic : {"/device", "/lower_*/device"})
            for (const std::string& folder :
                 matching_paths("/sys/class/net/" + device.netdev.name + nic + "/infiniband/*"))
                check_adapter(device, folder, findings);
}

void check_targets(const Case& subject, Findings& findings) {
    for (const DeafTarget& target : deaf_targets(subject.devices))
        findings.fault(target.text, target.fix);
}

void check_smc(const Case& subject, Findings& findings) {
    if (subject.devices.empty() || !is_loaded_module("smc")) return;
    if (first_line(parameter_path("roce_v1")) == "Y") return findings.ok("RoCE v1 is on");
    findings.warning("SMC-R needs RoCE v1, which is off, so its connections fall back to TCP",
                     "echo 'options swroce roce_v1=1' > /etc/modprobe.d/swroce-roce-v1.conf && "
                     "swroce reload roce_v1=1");
}

}  // namespace swroce
