// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The program behind the parts of tests/bench/run that move data between devices.
#include <cstdio>

#include "commands.h"

namespace {

constexpr const char* kUsage = R"(usage: verbs-bench COMMAND [NAME=VALUE...]
  time    SHAPE connect=hand|cm|tcp path=veth|same operations=N checked=N marks=FILE
  idle    SHAPE seconds=N marks=FILE
  incast  SHAPE senders=N seconds=N probe=COMMAND
  serve   device=NAME address=IP port=N clients=N
  client  SHAPE device=NAME address=IP server=IP port=N milliseconds=N
SHAPE: verb=write|read|send size=BYTES depth=N mtu=256..4096 qps=N entries=N wait=sleep|spin
)";

}  // namespace

int main(int count, char** words) {
    const std::map<std::string, void (*)(Arguments&)> commands = {{"time", time_traffic},
                                                                  {"idle", stay_idle},
                                                                  {"incast", run_incast},
                                                                  {"serve", serve},
                                                                  {"client", be_client}};

    try {
        if (count < 2 || !commands.contains(words[1]))
            throw std::invalid_argument("which command?");
        Arguments arguments({words + 2, words + count});
        commands.at(words[1])(arguments);
    } catch (const std::invalid_argument& error) {
        fprintf(stderr, "verbs-bench: %s\n%s", error.what(), kUsage);
        return 2;
    } catch (const std::exception& error) {
        fprintf(stderr, "verbs-bench: %s\n", error.what());
        return 1;
    }
    return 0;
}
