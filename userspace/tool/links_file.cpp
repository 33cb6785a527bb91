// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "links_file.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "error.h"
#include "system.h"

namespace swroce {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr size_t kMaxDeviceName = 63;
// Of an alternative name.
constexpr size_t kMaxNetdevName = 127;

// A line ends with LF, CRLF or CR.
std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines(1);
    char previous = 0;
    for (const char c : text) {
        if (c == '\r' || (c == '\n' && previous != '\r'))
            lines.emplace_back();
        else if (c != '\n')
            lines.back() += c;
        previous = c;
    }
    return lines;
}

// A stray byte would otherwise name a netdev that never appears, and nothing would say so.
std::vector<std::string> words_of(std::string_view line) {
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    line = line.substr(0, line.find('#'));
    for (size_t i = 0; i < line.size(); i++)
        if (const unsigned char c = line[i]; c != '\t' && (c < ' ' || c > '~'))
            throw Error(format("column %zu is not plain ASCII (byte 0x%02x)", i + 1, c));
    return split(std::string(line), " \t");
}

void check_name(const char* what, const std::string& name, size_t longest) {
    if (name.size() > longest)
        throw Error(format("the %s's name is longer than %zu characters", what, longest));
    if (const size_t at = name.find_first_of("/:%,;=\"'"); at != name.npos)
        throw Error(format("the %s's name %s has a %c in it", what, name.c_str(), name[at]));
}

Link parse_link(unsigned line, std::span<const std::string> words) {
    if (words.size() < 2 || words[0] == "rdma" || words[1] == "type")
        throw Error("a line is DEVICE NETDEV [NAME VALUE]..., such as: swr0 eth0");
    check_name("device", words[0], kMaxDeviceName);
    check_name("netdev", words[1], kMaxNetdevName);
    return {line, words[0], words[1], parse_settings_in_range(words.subspan(2))};
}

void check_unique(const Link& link, const std::vector<Link>& earlier) {
    for (const Link& other : earlier)
        if (link.device == other.device || link.netdev == other.netdev)
            throw Error(format("%s is already on line %u",
                               (link.device == other.device ? link.device : link.netdev).c_str(),
                               other.line));
}

}  // namespace

LinksFile LinksFile::read(const std::string& path) {
    LinksFile file = {path, {}, {}};
    const auto text = read_file(path);
    if (!text && errno == ENOENT && path == kLinksPath) return file;
    if (!text) throw Error(path + ": " + std::strerror(errno));
    if (text->starts_with("\xff\xfe") || text->starts_with("\xfe\xff"))
        throw Error(path + ": this is UTF-16; save it as UTF-8");

    unsigned number = 0;
    for (const std::string& line : lines_of(*text)) {
        number++;
        std::vector<std::string> words;
        try {
            words = words_of(line);
            if (words.empty()) continue;
            const Link link = parse_link(number, words);
            check_unique(link, file.links);
            file.links.push_back(link);
        } catch (const Error& error) {
            file.bad_lines.push_back({number, error.what(), words.size() > 1 ? words[1] : ""});
        }
    }
    return file;
}

std::string LinksFile::describe(const BadLine& bad) const {
    return format("%s:%u: %s", path.c_str(), bad.line, bad.reason.c_str());
}

Json LinksFile::bad_lines_json() const {
    Json list = Json::array();
    for (const BadLine& bad : bad_lines)
        list.push(Json::object().set("line", bad.line).set("reason", bad.reason));
    return list;
}

int LinksFile::report_bad_lines() const {
    for (const BadLine& bad : bad_lines)
        std::fprintf(stderr, "swroce: %s\n", describe(bad).c_str());
    return bad_lines.empty() ? 0 : 1;
}

}  // namespace swroce
