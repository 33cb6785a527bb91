// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "command.h"
#include "error.h"
#include "family.h"
#include "json.h"
#include "link_change.h"
#include "module.h"
#include "snapshot.h"
#include "targets.h"

namespace swroce {
namespace {

// Prints as it goes, or else all at the end in JSON.
class Report {
public:
    explicit Report(bool json) : json_(json) {}

    void say(const std::string& line) const {
        if (json_) return;
        std::puts(line.c_str());
        std::fflush(stdout);
    }

    void user(const std::string& device, const User& user) {
        say(device + " is used by " + user.text());
        users_.push(Json::object()
                        .set("device", device)
                        .set("pid", user.pid ? Json(user.pid) : Json())
                        .set("name", user.name)
                        .set("use", user.use));
    }

    void link(const SavedLink& link, bool there) {
        const std::string& space = link.netdev_namespace.name();
        say(link.text() + (there ? ": restored" : ": failed"));
        links_.push(Json::object()
                        .set("device", link.device.name)
                        .set("netdev", link.device.netdev.name)
                        .set("namespace", space.empty() ? Json() : Json(space))
                        .set("result", Json(there ? "restored" : "failed")));
    }

    void note(const std::string& text) {
        say("note: " + text);
        notes_.push(text);
    }

    void error(const std::string& text, const std::string& fix = "") {
        std::fprintf(stderr, "swroce: %s\n", text.c_str());
        if (!fix.empty()) std::fprintf(stderr, "    fix: %s\n", fix.c_str());
        errors_.push(Json::object().set("text", text).set("fix", fix.empty() ? Json() : Json(fix)));
        status_ = 1;
    }

    // Returns the exit status.
    int finish(bool reloaded) const {
        if (json_)
            Json::object()
                .set("reloaded", Json::boolean(reloaded))
                .set("users", users_)
                .set("links", links_)
                .set("notes", notes_)
                .set("errors", errors_)
                .print();
        return status_;
    }

private:
    bool json_;
    int status_ = 0;
    Json users_ = Json::array(), links_ = Json::array(), notes_ = Json::array(),
         errors_ = Json::array();
};

Parameters parse_parameters(const std::vector<std::string>& words) {
    Parameters parameters;
    for (const std::string& word : words) {
        const auto halves = split(word, "=");
        if (halves.size() != 2) throw UsageError("'" + word + "' is not PARAMETER=VALUE");
        parameters[halves[0]] = halves[1];
    }
    return parameters;
}

void check_can_reload(const Parameters& changes) {
    if (!is_loaded_module("swroce")) throw Error("swroce is built into this kernel");
    if (geteuid() || !sees_all_processes()) throw Error("reloading takes root, on the host");
    check_installed_module_loads();
    for (const auto& [name, value] : changes)
        if (!installed_module_takes(name))
            throw Error("the installed module has no parameter called " + name);
}

// Returns whether there is any reason not to go on.
bool name_objections(const Snapshot& snapshot, Report& report) {
    bool any = !snapshot.strays.empty();
    for (const SavedLink& link : snapshot.links) {
        for (const User& user : link.users) report.user(link.device.name, user);
        if (!link.home)
            report.note(link.text() + " is in a namespace that was not found, with unknown users");
        any = any || !link.home || !link.users.empty();
    }
    for (const auto& [device, users] : snapshot.strays) {
        for (const User& user : users) report.user(device, user);
        report.note(device + " cannot be brought back: its netdev's namespace was not found");
    }
    return any;
}

// The module stays while a kernel user is connected. Unforced, that guards one who has just come.
bool unload(const Snapshot& snapshot, bool force, Report& report) try {
    if (force) {
        for (const SavedLink& link : snapshot.links)
            if (link.home) delete_link(link.device.name, *link.home);
        for (const auto& [device, users] : snapshot.strays) delete_link(device, home_of(device));
    }
    unload_module();
    return true;
} catch (const Error& error) {
    report.error(std::string("the running module stays, as it cannot be unloaded: ") +
                 error.what());
    return false;
}

std::string text_of(const Parameters& parameters) {
    std::string text;
    for (const auto& [name, value] : parameters)
        text += format(" %s=%s", name.c_str(), value.c_str());
    return text.empty() ? "no parameters" : text.substr(1);
}

// Links with other parameters are better than none.
bool load(Parameters old, Parameters wanted, Report& report) {
    std::erase_if(old, [&](const auto& parameter) {
        if (installed_module_takes(parameter.first)) return false;
        report.note("the installed module does not take " + text_of({parameter}));
        return true;
    });
    wanted.insert(old.begin(), old.end());

    std::vector<Parameters> attempts = {wanted};
    if (old != wanted) attempts.push_back(old);
    if (!old.empty()) attempts.emplace_back();
    for (const Parameters& parameters : attempts) {
        try {
            load_module(parameters);
            report.say("loaded " + running_build().text() + ", with " +
                       text_of(running_parameters()));
            return true;
        } catch (const Error& error) {
            report.error("the module does not load with " + text_of(parameters) + ": " +
                         error.what());
        }
    }
    return false;
}

void restore_all(const Snapshot& snapshot, Report& report) {
    Differences differences;
    for (const SavedLink& link : snapshot.links) report.link(link, restore(link, differences));
    for (const auto& [device, users] : snapshot.strays) report.error(device + " is not back");
    for (const std::string& note : differences.notes) report.note(note);
    for (const std::string& loss : differences.losses) report.error(loss);

    // The targets listen in the initial namespace, wherever we are.
    const Visit visit(Namespace("/proc/1/ns/net", "1"));
    for (const DeafTarget& target : deaf_targets(read_devices()))
        report.error(target.text, target.fix);
}

int run(const Arguments& arguments) {
    const bool force = arguments.options.contains("force");
    Parameters changes = parse_parameters(arguments.words);
    Report report(arguments.json);
    if (!module_loaded()) {
        if (!changes.empty()) throw Error("the module is not loaded; give that to modprobe");
        report.note("the module is not loaded; the installed one loads with the first link");
        return report.finish(false);
    }
    check_can_reload(changes);

    const LinksLock lock;
    const Parameters old = running_parameters();
    Snapshot snapshot = Snapshot::take();
    if (changes.contains("max_rd_atomic"))
        for (SavedLink& link : snapshot.links) link.keeps_reads = false;
    if (name_objections(snapshot, report) && !force) {
        report.error("nothing was changed; stop the users, or cut them off with --force");
        return report.finish(false);
    }

    // Only this process knows the links now, and its terminal may go with them.
    for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM})
        std::signal(signal, SIG_IGN);
    const bool reloaded = unload(snapshot, force, report) && load(old, std::move(changes), report);
    restore_all(snapshot, report);
    return report.finish(reloaded);
}

}  // namespace

const Command kReload = {
    "reload",
    "[--force] [PARAMETER=VALUE]...",
    "change to the installed module, keeping every link and setting",
    "Unloads the module, loads the installed one, and brings back the links of every network\n"
    "namespace with their settings. The module's parameters keep their values, but for those that\n"
    "are given. If a process or the kernel uses a device, it names them and changes nothing.\n"
    "--force cuts them off: a file system that is mounted over a device then loses its disk.\n",
    {},
    SIZE_MAX,
    run,
    {"force"},
};

}  // namespace swroce
