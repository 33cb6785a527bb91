#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# usage: probe.sh COMPILER [FLAG...]
# Prints "#define HAVE_NAME" for each probes/name.c that compiles.
set -eu

probes=$(dirname "$0")/probes
set -- "$@" -fsyntax-only -Werror=incompatible-pointer-types

if ! "$@" "$probes/control.c"; then
	echo "swroce: cannot compile against this kernel's RDMA headers" >&2
	exit 1
fi

if ! "$@" "$probes/minimum.c" 2>/dev/null; then
	echo "swroce: needs Linux 6.1 or newer, 64-bit and without PREEMPT_RT" >&2
	exit 1
fi

for probe in "$probes"/*.c; do
	if "$@" "$probe" 2>/dev/null; then
		echo "#define HAVE_$(basename "$probe" .c | tr '[:lower:]' '[:upper:]')"
	fi
done
