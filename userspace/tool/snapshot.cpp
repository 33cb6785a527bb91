// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "snapshot.h"

#include <infiniband/verbs.h>
#include <linux/netlink.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>

#include "error.h"
#include "family.h"
#include "link_change.h"
#include "module.h"

namespace swroce {
namespace {

constexpr const char* kReadsParameter = "max_rd_atomic";
// What a device advertises if that parameter is 0.
constexpr unsigned kDefaultReads = 16;

unsigned count_faults(const std::string& device) try {
    Family family;
    unsigned count = 0;
    family.request(family.message(SWROCE_CMD_GET_FAULTS, NLM_F_DUMP), [&](const Attributes& reply) {
        count += reply.text(SWROCE_ATTR_DEVICE) == device;
    });
    return count;
} catch (const Error& error) {
    // The first release has no faults.
    if (error.code() != EOPNOTSUPP) throw;
    return 0;
}

std::optional<unsigned> advertised_reads(const std::string& device) {
    const std::unique_ptr<ibv_device*[], void (*)(ibv_device**)> list(ibv_get_device_list(nullptr),
                                                                      ibv_free_device_list);
    for (size_t i = 0; list && list[i]; i++) {
        if (device != ibv_get_device_name(list[i])) continue;
        const std::unique_ptr<ibv_context, int (*)(ibv_context*)> context(ibv_open_device(list[i]),
                                                                          ibv_close_device);
        ibv_device_attr limits = {};
        if (context && !ibv_query_device(context.get(), &limits)) return limits.max_qp_rd_atom;
    }
    return std::nullopt;
}

std::string description_path(const std::string& device) {
    return Visit::sysfs() + "/class/infiniband/" + device + "/node_desc";
}

// The core keeps a device's rdma_cm defaults whether or not their folder in configfs exists.
class CmFolder {
public:
    explicit CmFolder(const std::string& device)
        : path_("/sys/kernel/config/rdma_cm/" + device), made_(!mkdir(path_.c_str(), 0755)) {}
    CmFolder(const CmFolder&) = delete;
    CmFolder& operator=(const CmFolder&) = delete;
    ~CmFolder() {
        if (made_) rmdir(path_.c_str());
    }

    std::string file(const char* name) const { return path_ + "/ports/1/" + name; }

private:
    std::string path_;
    bool made_;
};

void save_cm_defaults(SavedLink& link) {
    const CmFolder folder(link.device.name);
    for (const char* name : {"default_roce_mode", "default_roce_tos"}) {
        const std::string path = folder.file(name);
        if (const std::string value = first_line(path); !value.empty()) link.files[path] = value;
    }
}

void save_cgroup_limits(std::vector<SavedLink>& links) {
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry("/sys/fs/cgroup", error), end;
         !error && entry != end; entry.increment(error)) {
        if (entry->path().filename() != "rdma.max") continue;
        for (const std::string& line : split(read_file(entry->path()).value_or(""), "\n"))
            for (SavedLink& link : links)
                if (line.starts_with(link.device.name + " ") &&
                    line.find("hca_handle=max hca_object=max") == line.npos)
                    link.files[entry->path()] = line;
    }
}

void save_at_home(SavedLink& link, const Namespace& home) {
    const Visit visit(home);
    Rdma rdma;
    const auto devices = rdma.devices();
    if (!devices.contains(link.device.name)) return;

    const uint32_t index = devices.at(link.device.name);
    link.home = home;
    link.users = read_users(index);
    link.node = rdma.verbs_node(index);
    link.reads = advertised_reads(link.device.name);
    link.description = first_line(description_path(link.device.name));
    save_cm_defaults(link);
}

// Sets max_rd_atomic for as long as it takes to add the link.
void add_with_its_reads(const SavedLink& link, const Netdev& netdev, Differences& differences) {
    if (!link.keeps_reads) return add_link(link.device.name, netdev);

    const std::string path = parameter_path(kReadsParameter), usual = first_line(path);
    const std::string own = link.reads ? std::to_string(*link.reads) : usual;
    if (!link.reads)
        differences.notes.push_back(link.device.name + ": the provider could not ask for its " +
                                    "max_rd_atomic, so it has the module's, " + usual);
    if (own == usual || (usual == "0" && link.reads == kDefaultReads))
        return add_link(link.device.name, netdev);

    if (!write_file(path, own))
        differences.losses.push_back(link.device.name + ": max_rd_atomic " + own + " is refused");
    try {
        add_link(link.device.name, netdev);
    } catch (const Error&) {
        write_file(path, usual);
        throw;
    }
    write_file(path, usual);
}

// One at a time, so that a module which refuses one takes the others.
void restore_settings(const SavedLink& link, Differences& differences) {
    const Settings now = read_settings(link.device.name);
    for (const auto& [id, value] : link.settings) {
        if (now.contains(id) && now.at(id) == value) continue;
        try {
            write_settings(link.device.name, {{id, value}});
        } catch (const Error& error) {
            // A setting that an older module lacks is off there.
            if (!now.contains(id) && !value) continue;
            differences.losses.push_back(
                format("%s; it had %s", error.what(), settings_text({{id, value}}).c_str()));
        }
    }
}

// In exclusive mode a new device starts in the initial namespace. Returns whether it had to move.
bool move_home(const std::string& device, const Namespace& home) {
    {
        const Visit visit(home);
        if (Rdma().devices().contains(device)) return false;
    }
    const Visit visit(home_of(device));
    Rdma rdma;
    rdma.move(rdma.devices().at(device), home.descriptor());
    return true;
}

void restore_at_home(const SavedLink& link, const Namespace& home, Differences& differences) {
    const std::string& name = link.device.name;
    if (move_home(name, home) && home.inode() != link.netdev_namespace.inode())
        differences.losses.push_back(name + " has moved away from its netdev, and serves only " +
                                     "addresses that are added after that; add its own again" +
                                     home.where());

    const Visit visit(home);
    const CmFolder folder(name);
    auto files = link.files;
    if (first_line(description_path(name)) != link.description)
        files[description_path(name)] = link.description;
    for (const auto& [path, value] : files)
        if (!write_file(path, value))
            differences.losses.push_back(format("%s: cannot write '%s' to %s: %s", name.c_str(),
                                                value.c_str(), path.c_str(), std::strerror(errno)));

    Rdma rdma;
    const auto node = rdma.verbs_node(rdma.devices().at(name));
    if (node && link.node && node->path != link.node->path)
        differences.notes.push_back(name + ": its file was " + link.node->path + " and is " +
                                    node->path +
                                    "; a container that was given it needs the new one");
}

void compare_gids(const Device& before, Differences& differences) {
    const Device after = {before.name, {}, before.netdev};
    for (const Gid& old : before.gids())
        for (const Gid& gid : after.gids())
            if (gid.address == old.address && gid.netdev == old.netdev && gid.index != old.index)
                differences.notes.push_back(format("%s: %s was GID %u and is GID %u",
                                                   before.name.c_str(), gid.address.text().c_str(),
                                                   old.index, gid.index));
}

}  // namespace

std::string SavedLink::text() const {
    return device.name + " on " + device.netdev.name + netdev_namespace.where();
}

Snapshot Snapshot::take() {
    Snapshot snapshot;
    std::map<std::string, Namespace> homes;
    for_each_namespace(Search::kThorough, [&](const Namespace& here) {
        for (const Device& device : read_devices()) {
            device.gids();
            snapshot.links.push_back(
                {device, here, read_settings(device.name), count_faults(device.name)});
        }
        Rdma rdma;
        const auto own = read_all_settings();
        for (const auto& [name, index] : rdma.devices())
            if (!homes.contains(name) && (own.contains(name) || rdma.is_swroce(index)))
                homes.emplace(name, here);
    });

    for (SavedLink& link : snapshot.links)
        if (const auto home = homes.extract(link.device.name)) save_at_home(link, home.mapped());
    for (const auto& [name, home] : homes) {
        const Visit visit(home);
        if (const auto devices = Rdma().devices(); devices.contains(name))
            snapshot.strays[name] = read_users(devices.at(name));
    }
    save_cgroup_limits(snapshot.links);
    std::ranges::stable_sort(snapshot.links, {}, [](const SavedLink& link) {
        return link.node ? link.node->number : 0;
    });
    return snapshot;
}

bool restore(const SavedLink& link, Differences& differences) {
    const std::string& name = link.device.name;
    bool there = false;
    try {
        {
            const Visit visit(link.netdev_namespace);
            const auto netdev = read_netdev(link.device.netdev.index);
            if (!netdev) throw Error("its netdev has gone");
            if (read_all_settings().contains(name)) return true;
            add_with_its_reads(link, *netdev, differences);
            there = true;
            restore_settings(link, differences);
        }
        if (!link.home) throw Error("it was in a namespace that was not found");
        restore_at_home(link, *link.home, differences);

        const Visit visit(link.netdev_namespace);
        compare_gids(link.device, differences);
    } catch (const std::exception& error) {
        differences.losses.push_back(there ? link.text() + " is back only in part: " + error.what()
                                           : link.text() + " is not back: " + error.what() +
                                                 "; it had " + settings_text(link.settings));
    }
    if (link.faults)
        differences.notes.push_back(
            format("%s: the faults of swroce fault are gone (%u)", name.c_str(), link.faults));
    return there;
}

}  // namespace swroce
