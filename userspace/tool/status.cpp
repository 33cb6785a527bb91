// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <cstdio>

#include "command.h"
#include "device.h"
#include "json.h"
#include "namespaces.h"
#include "peers.h"

namespace swroce {
namespace {

std::string state_of(const Device& device) {
    return device.active() ? "ACTIVE" : "DOWN";
}

Json to_json(const Device& device, const Namespace& space) {
    Json gids = Json::array();
    for (const Gid& gid : device.gids())
        gids.push(Json::object()
                      .set("index", gid.index)
                      .set("address", gid.address.text())
                      .set("netdev", gid.netdev)
                      .set("foreign", Json::boolean(gid.foreign)));
    Json peers = Json::array();
    for (const Peer& peer : read_peers(device.name))
        peers.push(Json::object()
                       .set("address", peer.address.text())
                       .set("batches", Json(peer.takes_batches ? "arrive" : "lost")));
    return Json::object()
        .set("device", device.name)
        .set("state", state_of(device))
        .set("netdev", device.netdev.name)
        .set("namespace", space.name().empty() ? Json() : Json(space.name()))
        .set("netdev_mtu", device.netdev.mtu)
        .set("path_mtu", device.path_mtu())
        .set("gids", gids)
        .set("peers", peers);
}

std::string holder_of(const Gid& gid, const Device& device) {
    if (gid.foreign) return " on " + gid.netdev + " of another namespace";
    return gid.netdev == device.netdev.name ? "" : " on " + gid.netdev;
}

void print(const Device& device, const Namespace& space) {
    std::printf("%s: %s on %s%s, MTU %u, path MTU %u\n", device.name.c_str(),
                state_of(device).c_str(), device.netdev.name.c_str(), space.where().c_str(),
                device.netdev.mtu, device.path_mtu());
    for (const Gid& gid : device.gids())
        std::printf("  GID %-3u %s%s\n", gid.index, gid.address.text().c_str(),
                    holder_of(gid, device).c_str());
    for (const Peer& peer : read_peers(device.name))
        std::printf("  peer    %s: batches %s\n", peer.address.text().c_str(),
                    peer.takes_batches ? "arrive" : "are lost, so packets go singly");
}

int run(const Arguments& arguments) {
    const bool all = arguments.words.empty();
    Json list = Json::array();
    bool found = false;
    const auto show = [&](const Namespace& here) {
        for (const Device& device : read_devices()) {
            if (!all && device.name != arguments.words[0]) continue;
            found = true;
            if (arguments.json)
                list.push(to_json(device, here));
            else
                print(device, here);
        }
    };

    show(Namespace::own());
    if ((all || !found) && in_first_namespace())
        for_each_namespace(Search::kUsual, [&](const Namespace& here) {
            if (!here.name().empty()) show(here);
        });
    // This says what is missing. To a program, no devices are an answer like any other.
    if (!found && !(all && arguments.json)) select_devices(arguments.words);
    if (arguments.json) list.print();
    return 0;
}

}  // namespace

const Command kStatus = {
    "status",
    "[DEVICE]",
    "list the devices, their netdevs and MTUs, and the GID index of each address",
    "Lists the devices whose netdev is in this network namespace, and for root on the host those\n"
    "of the others too. The GID index is what ibv_rc_pingpong takes as -g and perftest as -x.\n"
    "Also lists the recent peers for which a device has learnt whether its batches arrive.\n",
    {},
    1,
    run,
};

}  // namespace swroce
