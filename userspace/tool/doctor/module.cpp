// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether the module is there, and would load.
#include <sys/utsname.h>

#include "doctor/checks.h"
#include "family.h"
#include "system.h"

namespace swroce {
namespace {

constexpr const char* kDkmsKey = "/var/lib/dkms/mok.pub";

bool signatures_enforced() {
    const std::string lockdown = first_line("/sys/kernel/security/lockdown");
    return first_line("/sys/module/module/parameters/sig_enforce") == "Y" ||
           (!lockdown.empty() && lockdown.find("[none]") == lockdown.npos);
}

// Nothing if the module is not installed.
std::optional<std::string> module_info(const char* field) {
    const auto text = output_of(format("modinfo -F %s swroce", field));
    return text ? std::optional(text->substr(0, text->find('\n'))) : std::nullopt;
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

}  // namespace

void check_module(const Case& /*subject*/, Findings& findings) {
    if (module_loaded()) return findings.ok("loaded");

    utsname kernel = {};
    uname(&kernel);
    const auto file = module_info("filename");
    if (!file) return report_missing(kernel.release, findings);
    if (signatures_enforced()) return check_signature(kernel.release, *file, findings);
    findings.ok("installed; it loads with the first link");
}

}  // namespace swroce
