# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash

# readme_block N: the README's Nth block of shell commands.
readme_block() {
	awk -v wanted="$1" '/^```/ { inside = /sh$/ && ++seen == wanted; next } inside' README.md
}
