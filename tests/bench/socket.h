// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>

// A numeric IPv4 or IPv6 address and a port.
class Address {
public:
    explicit Address(const std::string& ip, uint32_t port = 0);

    sockaddr* get() const { return reinterpret_cast<sockaddr*>(&storage_); }
    socklen_t size() const { return size_; }

private:
    mutable sockaddr_storage storage_ = {};
    socklen_t size_;
};

// TCP, without Nagle's algorithm.
class Socket {
public:
    static Socket listen(const Address& local);
    static Socket connect(const Address& local, const Address& remote);
    Socket accept() const;

    Socket(Socket&& other) noexcept;
    ~Socket();

    int fd() const { return fd_; }
    uint16_t port() const;

    template <class T>
    void put(const T& value) const {
        put(&value, sizeof(value));
    }

    template <class T>
    T get() const {
        T value;

        get(&value, sizeof(value));
        return value;
    }

private:
    explicit Socket(int fd);
    static Socket bound(const Address& local);
    void put(const void* bytes, size_t size) const;
    void get(void* bytes, size_t size) const;

    int fd_;
};
