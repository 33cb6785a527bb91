// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The two ways to connect RC QPs.
#pragma once

#include "side.h"

// What the other end must know of a QP.
struct Card {
    ibv_gid gid;
    verbs::Remote buffer;
    uint32_t qpn;
    ibv_mtu mtu;
};

// Adds a QP to the side.
Card offer_qp(Side& side);
// Takes the QP that was added last to RTS, with a timeout of 67 ms.
void accept_card(Side& side, const Card& card);

void connect_by_hand(Side& near, Side& far);
// The path MTU and the timeout are those that rdma_cm chooses.
void connect_by_cm(Side& near, Side& far);
