#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# 2 GiB messages and 65,536 QPs.
# long vm 6.12: --kernel 6.12 --memory 5G --timeout 1400
. tests/vm/lib/suite.sh

gtest build/tests/verbs/verbs-test --gtest_filter='LongRun.*'
finish
