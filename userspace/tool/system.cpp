// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "system.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace swroce {
namespace {

std::optional<std::string> read_all(FILE* file) {
    std::string text;
    char block[4096];
    while (const size_t size = std::fread(block, 1, sizeof block, file)) text.append(block, size);
    return std::ferror(file) ? std::nullopt : std::optional(text);
}

}  // namespace

std::string format(const char* pattern, ...) {
    char* text = nullptr;
    va_list values;
    va_start(values, pattern);
    const int size = vasprintf(&text, pattern, values);
    va_end(values);
    if (size < 0) throw std::bad_alloc();

    std::string result(text, size);
    std::free(text);
    return result;
}

std::vector<std::string> split(const std::string& text, const char* separators) {
    std::vector<std::string> pieces;
    for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != text.npos;) {
        const size_t end = text.find_first_of(separators, start);
        pieces.push_back(text.substr(start, end - start));
        start = end;
    }
    return pieces;
}

std::string quoted(const std::string& word) {
    std::string inside;
    bool plain = !word.empty();
    for (const unsigned char c : word) {
        plain = plain && (std::isalnum(c) || std::strchr("_-+./:@", c));
        inside += c == '\'' ? "'\\''" : std::string(1, static_cast<char>(c));
    }
    return plain ? word : "'" + inside + "'";
}

std::optional<std::string> read_file(const std::string& path) {
    FILE* file = std::fopen(path.c_str(), "re");
    if (!file) return std::nullopt;
    auto text = read_all(file);
    const int error = errno;
    std::fclose(file);
    errno = error;
    return text;
}

std::string first_line(const std::string& path) {
    const std::string text = read_file(path).value_or("");
    return text.substr(0, text.find('\n'));
}

bool write_file(const std::string& path, const std::string& text) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file && write(file.get(), text.data(), text.size()) == ssize_t(text.size());
}

bool exists(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
    glob_t found = {};
    std::vector<std::string> paths;
    if (glob(pattern.c_str(), 0, nullptr, &found) == 0)
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

std::string printable(std::string name) {
    for (char& c : name)
        if (!std::isprint(static_cast<unsigned char>(c))) c = '?';
    return name;
}

std::string process_name(unsigned pid) {
    return printable(first_line(format("/proc/%u/comm", pid)));
}

std::optional<std::string> output_of(const std::string& command) {
    FILE* pipe = popen(("PATH=$PATH:/usr/sbin:/sbin; exec 2>/dev/null " + command).c_str(), "re");
    if (!pipe) return std::nullopt;
    auto text = read_all(pipe);
    return pclose(pipe) == 0 ? text : std::nullopt;
}

Descriptor::~Descriptor() {
    if (fd_ >= 0) close(fd_);
}

}  // namespace swroce
