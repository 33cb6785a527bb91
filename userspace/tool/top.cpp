// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/ioctl.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "command.h"
#include "error.h"
#include "json.h"
#include "rates.h"
#include "system.h"

namespace swroce {
namespace {

// An older module lacks some figures.
std::optional<uint64_t> find(const Figures& figures, const char* name) {
    return figures.contains(name) ? std::optional(figures.at(name)) : std::nullopt;
}

std::string number(const Figures& figures, const char* name) {
    const auto value = find(figures, name);
    return value ? std::to_string(*value) : "-";
}

std::string megabits(const Figures& figures, const char* name) {
    const auto bytes = find(figures, name);
    return bytes ? format("%.1f", double(*bytes) * 8 / 1e6) : "-";
}

// The first cell is aligned left.
std::string row(const std::vector<std::string>& cells) {
    std::string line = format("%-8s", cells[0].c_str());
    for (size_t i = 1; i < cells.size(); i++) line += format(" %8s", cells[i].c_str());
    return line;
}

void add_device(std::vector<std::string>& lines, const DeviceRates& device) {
    const Figures& rates = device.per_second;
    uint64_t drops = 0;
    for (const auto& [name, rate] : device.drops) drops += rate;

    lines.push_back(row({device.name, megabits(rates, "tx_bytes"), megabits(rates, "rx_bytes"),
                         number(rates, "tx_packets"), number(rates, "rx_packets"),
                         number(rates, "resent_packets"), number(rates, "np_cnp_sent"),
                         number(rates, "rp_cnp_handled"), std::to_string(drops)}));
    for (const auto& [name, rate] : device.drops)
        lines.push_back(format("  dropped: %s %" PRIu64 "/s", name.c_str(), rate));
}

// As wide as "XRC_INI RESET".
std::string state_cell(const std::string& text) {
    return format("%13s", text.c_str());
}

std::string qp_line(const std::string& device, const QpRates& rates) {
    const QueuePair& qp = rates.qp;
    const bool paced = find(qp.figures, "rate_mbps") != 0;
    return row({device, std::to_string(qp.number), state_cell(qp.type + " " + qp.state),
                megabits(rates.per_second, "tx_bytes"), megabits(rates.per_second, "rx_bytes"),
                number(rates.per_second, "resends"), number(rates.per_second, "cnps"),
                number(qp.figures, "rtt_us"), number(qp.figures, "window"),
                paced ? number(qp.figures, "rate_mbps") : "none"}) +
           (qp.pid ? format("  %u %s", qp.pid, qp.owner.c_str()) : "  [" + qp.owner + "]");
}

std::vector<std::string> table(const std::vector<DeviceRates>& devices) {
    std::vector<std::string> lines = {row({"DEVICE", "TX Mb/s", "RX Mb/s", "TX pkt/s", "RX pkt/s",
                                           "RESEND/s", "TX CNP/s", "RX CNP/s", "DROP/s"})};
    for (const DeviceRates& device : devices) add_device(lines, device);

    lines.emplace_back();
    lines.push_back(row({"DEVICE", "QP", state_cell("STATE"), "TX Mb/s", "RX Mb/s", "RESEND/s",
                         "CNP/s", "RTT us", "WINDOW", "CAP Mb/s"}) +
                    "  OWNER");
    // Each device's busiest first, so that a short screen leaves no device out.
    for (size_t rank = 0, before = 0; before != lines.size(); rank++) {
        before = lines.size();
        for (const DeviceRates& device : devices)
            if (rank < device.qps.size()) lines.push_back(qp_line(device.name, device.qps[rank]));
    }
    return lines;
}

void show(const std::vector<std::string>& lines) {
    winsize screen = {};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) || !screen.ws_row || !screen.ws_col) {
        for (const std::string& line : lines) std::puts(line.c_str());
        std::puts("");
        return;
    }
    std::fputs("\033[H\033[J", stdout);
    for (size_t i = 0; i < lines.size() && i + 1 < screen.ws_row; i++)
        std::printf("%.*s\n", screen.ws_col, lines[i].c_str());
}

Json to_json(const Figures& figures) {
    Json json = Json::object();
    for (const auto& [name, value] : figures) json.set(name, value);
    return json;
}

Json to_json(const QpRates& rates) {
    const QueuePair& qp = rates.qp;
    Json per_second = Json::object();
    for (const char* name : {"tx_bytes", "rx_bytes", "resends", "cnps"})
        per_second.set(name, find(rates.per_second, name));

    Json json = Json::object();
    json.set("qp", qp.number).set("type", qp.type).set("state", qp.state);
    json.set("pid", qp.pid ? Json(qp.pid) : Json()).set("owner", qp.owner);
    for (const char* name : {"rtt_us", "window", "rate_mbps"})
        json.set(name, find(qp.figures, name));
    return json.set("per_second", per_second);
}

Json to_json(const std::vector<DeviceRates>& devices) {
    Json list = Json::array();
    for (const DeviceRates& device : devices) {
        Json qps = Json::array();
        for (const QpRates& qp : device.qps) qps.push(to_json(qp));
        list.push(Json::object()
                      .set("device", device.name)
                      .set("per_second", to_json(device.per_second))
                      .set("drops_per_second", to_json(device.drops))
                      .set("qps", qps));
    }
    return list;
}

double option(const Arguments& arguments, const char* name, const char* otherwise, double least) {
    constexpr double kMost = 1e9;
    const std::string text = arguments.option(name, otherwise);
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (*end || !(value >= least && value <= kMost))
        throw UsageError(
            format("--%s must be a number from %g up, not '%s'", name, least, text.c_str()));
    return value;
}

int run(const Arguments& arguments) {
    const double interval = option(arguments, "interval", "1", 0.01);
    const timespec pause = {time_t(interval), long((interval - double(time_t(interval))) * 1e9)};
    auto count = uint64_t(option(arguments, "count", "1e9", 1));

    for (RateMeter meter(arguments.words); count > 0; count--) {
        nanosleep(&pause, nullptr);
        const auto devices = meter.read();
        arguments.json ? to_json(devices).print() : show(table(devices));
        if (std::fflush(stdout)) break;
    }
    return 0;
}

}  // namespace

const Command kTop = {
    "top",
    "[--interval SECONDS] [--count N] [DEVICE]",
    "watch rates, resends, CNPs and drops, by device and by QP",
    "Shows a table every second, or with --json prints a line, until Ctrl-C or for --count\n"
    "intervals. WINDOW is in packets, and CAP is the rate that congestion control allows.\n"
    "A figure that the module does not have is shown as -.\n",
    {"interval", "count"},
    1,
    run,
};

}  // namespace swroce
