#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Congestion control in the simulator; the cases are in tests/crowds/.
# long host quick: --gtest_filter=-Long/*
# long host fast-ports: --gtest_filter=Long/*
. tests/vm/lib/suite.sh

gtest build/tests/crowds/crowds-test "$@"
finish
