// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "support/check.h"

using verbs::check;

Address::Address(const std::string& ip, uint32_t port) {
    const addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    addrinfo* found = nullptr;

    if (port > UINT16_MAX || getaddrinfo(ip.c_str(), std::to_string(port).c_str(), &hints, &found))
        throw std::invalid_argument("a bad IP address or port: " + ip);
    size_ = found->ai_addrlen;
    memcpy(&storage_, found->ai_addr, size_);
    freeaddrinfo(found);
}

Socket::Socket(int fd) : fd_(fd) {
    const int on = 1;

    check(fd < 0 ? -1 : 0, "opening a socket");
    check(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "TCP_NODELAY");
    check(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)), "SO_REUSEADDR");
}

Socket::Socket(Socket&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}

Socket::~Socket() {
    if (fd_ >= 0) close(fd_);
}

Socket Socket::bound(const Address& local) {
    Socket result(socket(local.get()->sa_family, SOCK_STREAM, 0));

    check(bind(result.fd_, local.get(), local.size()), "bind");
    return result;
}

Socket Socket::listen(const Address& local) {
    Socket result = bound(local);

    check(::listen(result.fd_, 1), "listen");
    return result;
}

Socket Socket::connect(const Address& local, const Address& remote) {
    Socket result = bound(local);

    check(::connect(result.fd_, remote.get(), remote.size()), "connect");
    return result;
}

Socket Socket::accept() const {
    return Socket(::accept(fd_, nullptr, nullptr));
}

// Both families keep the port in the same place.
uint16_t Socket::port() const {
    sockaddr_in6 local = {};
    socklen_t size = sizeof(local);

    check(getsockname(fd_, reinterpret_cast<sockaddr*>(&local), &size), "getsockname");
    return ntohs(local.sin6_port);
}

void Socket::put(const void* bytes, size_t size) const {
    check(send(fd_, bytes, size, MSG_NOSIGNAL) == static_cast<ssize_t>(size) ? 0 : -1, "send");
}

void Socket::get(void* bytes, size_t size) const {
    if (recv(fd_, bytes, size, MSG_WAITALL) != static_cast<ssize_t>(size))
        throw std::runtime_error("the other end hung up");
}
