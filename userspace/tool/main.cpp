// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// swroce: administers swroce devices, where rdma(8) cannot.
#include <getopt.h>
#include <rdma/swroce-abi.h>

#include <cstdio>

#include "command.h"
#include "error.h"

#define QUOTE(words) #words
#define TEXT(macro) QUOTE(macro)

namespace swroce {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

const Command* const kCommands[] = {&kStatus, &kTop,   &kSet,   &kWhy,    &kFault,
                                    &kDoctor, &kLinks, &kApply, &kReload, &kCdi};

void print_help() {
    std::puts("usage: swroce COMMAND [--json] [--help] ...\n       swroce --version\n");
    for (const Command* command : kCommands)
        std::printf("  %-8s %s\n", command->name, command->summary);
    std::puts("\nTo add a device: rdma link add swr0 type swroce netdev eth0");
}

void print_help(const Command& command) {
    std::printf("usage: swroce %s [--json] %s\n\n%s", command.name, command.synopsis,
                command.details);
}

const Command& find_command(const std::string& name) {
    for (const Command* command : kCommands)
        if (name == command->name) return *command;
    throw UsageError("there is no command called '" + name + "'");
}

// Leaves --help among the options.
Arguments parse(const Command& command, int count, char** words) {
    constexpr int kOwn = 256;
    std::vector<option> options = {{"help", no_argument, nullptr, 'h'},
                                   {"json", no_argument, nullptr, 'j'}};
    for (const std::string& name : command.options)
        options.push_back({name.c_str(), required_argument, nullptr, kOwn});
    for (const std::string& name : command.flags)
        options.push_back({name.c_str(), no_argument, nullptr, kOwn});
    options.push_back({});

    Arguments arguments;
    int index = 0;
    for (int found; (found = getopt_long(count, words, ":hj", options.data(), &index)) != -1;) {
        if (found == 'h')
            arguments.options["help"];
        else if (found == 'j')
            arguments.json = true;
        else if (found == kOwn)
            arguments.options[options[index].name] = optarg ? optarg : "";
        else if (found == ':')
            throw UsageError(std::string(words[optind - 1]) + " needs a value");
        else if (optopt == kOwn)
            throw UsageError(std::string(words[optind - 1]) + " takes no value");
        else if (optopt)
            throw UsageError(std::string("there is no option -") + static_cast<char>(optopt));
        else
            throw UsageError(std::string("there is no option ") + words[optind - 1]);
    }
    arguments.words.assign(words + optind, words + count);
    if (arguments.words.size() > command.max_words)
        throw UsageError("'" + arguments.words[command.max_words] + "' is one word too many");
    return arguments;
}

int run(int count, char** words) {
    // As with ip and rdma, --json may also come before the command.
    if (count > 2 && (words[1] == std::string("--json") || words[1] == std::string("-j")))
        std::swap(words[1], words[2]);
    if (count < 2) throw UsageError("a command is needed");

    const std::string name = words[1];
    if (name == "--help" || name == "-h" || name == "help") {
        count > 2 ? print_help(find_command(words[2])) : print_help();
        return 0;
    }
    if (name == "--version") {
        std::printf("swroce %s, ABI %d\n", TEXT(SWROCE_VERSION), SWROCE_ABI_VERSION);
        return 0;
    }
    const Command& command = find_command(name);
    const Arguments arguments = parse(command, count - 1, words + 1);
    if (!arguments.options.contains("help")) return command.run(arguments);
    print_help(command);
    return 0;
}

}  // namespace
}  // namespace swroce

int main(int count, char** words) {
    try {
        const int status = swroce::run(count, words);
        if (std::fflush(stdout) || std::ferror(stdout)) throw swroce::Error("cannot write output");
        return status;
    } catch (const swroce::UsageError& error) {
        std::fprintf(stderr, "swroce: %s; see swroce --help\n", error.what());
        return swroce::kExitUsage;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "swroce: %s\n", error.what());
        return swroce::kExitFailure;
    }
}
