// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "stream.h"

#include <poll.h>

using verbs::check;

Stream::Stream(const std::string& near, const std::string& far, const Shape& shape)
    : shape_(shape),
      source_(shape.bytes()),
      destination_(shape.bytes()),
      listener_(Socket::listen(Address(far))),
      sender_(Socket::connect(Address(near), Address(far, listener_.port()))),
      receiver_(listener_.accept()) {}

// Returns false if the socket is full.
bool Stream::send_until(uint64_t limit, bool checked) {
    while (sent_ < limit) {
        const verbs::Bytes rest =
            source_.part(sent_ % shape_.bytes(), shape_.size - sent_ % shape_.size);

        if (checked && rest.size() == shape_.size) verbs::fill(rest);
        const ssize_t count = send(sender_.fd(), rest.data(), rest.size(), MSG_DONTWAIT);
        if (count < 0 && errno == EAGAIN) return false;
        check(count < 0 ? -1 : 0, "send");
        sent_ += count;
    }
    return true;
}

// Returns false if the socket is empty.
bool Stream::receive() {
    const verbs::Bytes room = destination().subspan(received_ % shape_.bytes());
    const ssize_t count = recv(receiver_.fd(), room.data(), room.size(), MSG_DONTWAIT);

    if (count < 0 && errno == EAGAIN) return false;
    check(count < 0 ? -1 : count ? 0 : ECONNRESET, "recv");
    received_ += count;
    return true;
}

Laps Stream::run(uint64_t operations, bool checked) {
    const uint64_t first = received_ / shape_.size, end = first + operations;
    Laps laps(operations);

    for (uint64_t done = first; done < end; laps.note(done - first)) {
        const bool full = !send_until(std::min(end, done + shape_.depth) * shape_.size, checked);

        if (!receive()) {
            pollfd waits[] = {{receiver_.fd(), POLLIN, 0}, {sender_.fd(), POLLOUT, 0}};
            check(poll(waits, full ? 2 : 1, -1) < 0 ? -1 : 0, "poll");
        }
        for (; checked && done < received_ / shape_.size; done++) {
            const size_t at = done % shape_.depth * shape_.size;
            require_same(source_.part(at, shape_.size), destination_.part(at, shape_.size));
        }
        done = received_ / shape_.size;
    }
    return laps;
}
