// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Text, files and other programs.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace swroce {

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

// Leaves out empty pieces.
std::vector<std::string> split(const std::string& text, const char* separators);

// Quotes a word for the shell, if it needs that.
std::string quoted(const std::string& word);

// Nothing, with errno set, if it cannot be read.
std::optional<std::string> read_file(const std::string& path);
// Empty if it cannot be read.
std::string first_line(const std::string& path);
// To a file that exists. Sets errno if it fails.
bool write_file(const std::string& path, const std::string& text);
bool exists(const std::string& path);
std::vector<std::string> matching_paths(const std::string& pattern);

// With a ? for each byte that is not printable ASCII: any user can choose a process's name.
std::string printable(std::string name);
std::string process_name(unsigned pid);

// What a shell command printed, if it succeeded. The sbin folders are on its PATH.
std::optional<std::string> output_of(const std::string& command);

class Descriptor {
public:
    explicit Descriptor(int fd) : fd_(fd) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_;
};

}  // namespace swroce
