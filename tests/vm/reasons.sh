#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The header, the tool and the manual agree on each reason.
# host
. tests/vm/lib/suite.sh

as_names() { tr 'A-Z_' 'a-z-'; }

header=$(sed -n 's/^\tSWROCE_REASON_\([A-Z_]*\)\s*= \([0-9]*\),/\2 \1/p' \
	include/uapi/rdma/swroce-why.h | as_names)
# shellcheck disable=SC2016 # the backquotes are Markdown's
manual=$(sed -n 's/^| \([0-9]*\) | `\([a-z-]*\)`.*/\1 \2/p' Documentation/reasons.md)
tool=$(tr -d ' \n' <userspace/tool/reasons.cpp | grep -o 'SWROCE_REASON_[A-Z_]*,"[a-z-]*' |
	sed 's/SWROCE_REASON_//; s/,"/ /' | as_names)

check "the numbers count from 1" equal "$(cut -d ' ' -f 1 <<<"$header")" "$(seq "$(wc -l <<<"$tool")")"
check "the manual has each number and name" equal "$manual" "$header"
check "the tool has each name" equal "$tool" "$(awk '{ print $2, $2 }' <<<"$header")"
finish
