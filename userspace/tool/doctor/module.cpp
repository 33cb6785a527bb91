// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether the module is there and would load, or runs as it is installed.
#include <sys/utsname.h>

#include "doctor/checks.h"
#include "family.h"
#include "module.h"
#include "system.h"

namespace swroce {
namespace {

constexpr const char* kDkmsKey = "/var/lib/dkms/mok.pub";

bool signatures_enforced() {
    const std::string lockdown = first_line("/sys/kernel/security/lockdown");
    return first_line("/sys/module/module/parameters/sig_enforce") == "Y" ||
           (!lockdown.empty() && lockdown.find("[none]") == lockdown.npos);
}

void report_missing(const std::string& release, Findings& findings) {
    const std::string text = "swroce is not installed for Linux " + release;
    const std::string headers = exists("/lib/modules/" + release + "/build/Makefile")
                                    ? ""
                                    : "apt-get install linux-headers-" + release + " && ";
    if (matching_paths("/usr/src/swroce-*/dkms.conf").empty())
        findings.fault(text + "; install it from its source folder", headers + "make install");
    else
        findings.fault(text + ", as DKMS has not built it", headers + "dkms autoinstall");
}

void check_signature(const std::string& release, const std::string& file, Findings& findings) {
    const std::string text = "this kernel loads only signed modules, as under Secure Boot, and ";
    const std::string signer = module_info("signer").value_or("");
    if (signer.empty())
        findings.fault(text + "swroce is not signed; sign it with a key that you have enrolled",
                       format("/lib/modules/%s/build/scripts/sign-file sha256 MOK.key MOK.der %s",
                              release.c_str(), quoted(file).c_str()));
    else
        findings.warning(text + "swroce is not loaded; if 'modprobe swroce' rejects the key of '" +
                             signer + "', enrol it and reboot",
                         format("mokutil --import %s", exists(kDkmsKey) ? kDkmsKey : "MOK.der"));
}

void check_running(Findings& findings) {
    const Build running = running_build();
    // A container has no modules to compare with.
    const auto installed = is_loaded_module("swroce") ? installed_build() : std::nullopt;
    if (!installed || *installed == running) return findings.ok("loaded");
    findings.warning("the running module is " + running.text() + ", and the installed one is " +
                         installed->text(),
                     "swroce reload");
}

bool core_is_ofed() {
    return module_info("depends", "ib_core").value_or("").find("mlx_compat") != std::string::npos;
}

}  // namespace

void check_module(const Case& /*subject*/, Findings& findings) {
    if (module_loaded()) return check_running(findings);
    if (core_is_ofed())
        return findings.fault(
            "ib_core is MLNX_OFED's, and swroce loads only with the kernel's own; to go back to "
            "that and the distribution's drivers, remove MLNX_OFED and reboot",
            "ofed_uninstall.sh");

    utsname kernel = {};
    uname(&kernel);
    const auto file = module_info("filename");
    if (!file) return report_missing(kernel.release, findings);
    if (signatures_enforced()) return check_signature(kernel.release, *file, findings);
    findings.ok("installed; it loads with the first link");
}

}  // namespace swroce
