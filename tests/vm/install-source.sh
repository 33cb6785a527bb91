#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make install and make uninstall on a clean Debian system, from a clone of what is committed.
# Then the README's commands for a host, as typed.
# long host
. tests/vm/lib/suite.sh
. tests/vm/lib/debian.sh
. tests/vm/lib/readme.sh

use_debian
git clone -q "file://$PWD" "$share/clone"
# Compiling all of it under emulation would take most of an hour.
make -s -C "$share/clone" -j "$(nproc)" KERNEL=6.1 >&2
boot make_install
boot make_uninstall
readme_block 2 >"$share/readme"
boot follow_readme
finish
