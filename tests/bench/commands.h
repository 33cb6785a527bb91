// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each command prints its result as one line of JSON.
#pragma once

#include "arguments.h"

void time_traffic(Arguments& arguments);
void run_incast(Arguments& arguments);
void stay_idle(Arguments& arguments);
void serve(Arguments& arguments);
void be_client(Arguments& arguments);
