// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "shape.h"
#include "socket.h"
#include "traffic.h"

// The same messages over TCP. Each is one send(), and is complete once it has been read.
class Stream : public Traffic {
public:
    Stream(const std::string& near, const std::string& far, const Shape& shape);

    Laps run(uint64_t operations, bool checked) override;
    verbs::Bytes source() const override { return source_.all(); }
    verbs::Bytes destination() const override { return destination_.all(); }

private:
    bool send_until(uint64_t limit, bool checked);
    bool receive();

    Shape shape_;
    verbs::Memory source_, destination_;
    Socket listener_, sender_, receiver_;
    uint64_t sent_ = 0, received_ = 0;  // in bytes
};
