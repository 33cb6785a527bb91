// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <cstdio>

#include "command.h"
#include "device.h"
#include "json.h"
#include "peers.h"

namespace swroce {
namespace {

std::string state_of(const Device& device) {
    return device.active() ? "ACTIVE" : "DOWN";
}

Json to_json(const Device& device) {
    Json gids = Json::array();
    for (const Gid& gid : device.gids())
        gids.push(Json::object()
                      .set("index", gid.index)
                      .set("address", gid.address.text())
                      .set("netdev", gid.netdev));
    Json peers = Json::array();
    for (const Peer& peer : read_peers(device.name))
        peers.push(Json::object()
                       .set("address", peer.address.text())
                       .set("batches", Json(peer.takes_batches ? "arrive" : "lost")));
    return Json::object()
        .set("device", device.name)
        .set("state", state_of(device))
        .set("netdev", device.netdev.name)
        .set("netdev_mtu", device.netdev.mtu)
        .set("path_mtu", device.path_mtu())
        .set("gids", gids)
        .set("peers", peers);
}

void print(const Device& device) {
    std::printf("%s: %s on %s, MTU %u, path MTU %u\n", device.name.c_str(),
                state_of(device).c_str(), device.netdev.name.c_str(), device.netdev.mtu,
                device.path_mtu());
    for (const Gid& gid : device.gids())
        std::printf("  GID %-3u %s%s%s\n", gid.index, gid.address.text().c_str(),
                    gid.netdev == device.netdev.name ? "" : " on ",
                    gid.netdev == device.netdev.name ? "" : gid.netdev.c_str());
    for (const Peer& peer : read_peers(device.name))
        std::printf("  peer    %s: batches %s\n", peer.address.text().c_str(),
                    peer.takes_batches ? "arrive" : "are lost, so packets go singly");
}

int run(const Arguments& arguments) {
    if (!arguments.json) {
        for (const Device& device : select_devices(arguments.words)) print(device);
        return 0;
    }
    // To a program, no devices are an answer like any other.
    Json list = Json::array();
    const bool all = arguments.words.empty();
    for (const Device& device : all ? read_devices() : select_devices(arguments.words))
        list.push(to_json(device));
    list.print();
    return 0;
}

}  // namespace

const Command kStatus = {
    "status",
    "[DEVICE]",
    "list the devices, their netdevs and MTUs, and the GID index of each address",
    "Lists the devices whose netdev is in this network namespace. The GID index is what\n"
    "ibv_rc_pingpong takes as -g and perftest as -x. Also lists the recent peers for which\n"
    "a device has learnt whether its batches arrive.\n",
    {},
    1,
    run,
};

}  // namespace swroce
