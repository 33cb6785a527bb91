#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The packages on a clean Debian system: DKMS builds, links survive a reboot, removal is complete.
# long host
. tests/vm/lib/suite.sh
. tests/vm/lib/debian.sh

use_debian
make -s deb
cp build/swroce{,-dkms}_*.deb "$share"
boot install_packages
boot purge_packages
finish
