#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What the tool does without a kernel: its command line, its manual page and the links file.
# And make install, into a folder.
# host
. tests/vm/lib/suite.sh

PATH=$PWD/build:$PATH
file=$scratch/links
LINKS=$'swr0 eth0\nswr1 eth1 max_window 128 gso never'

# reads_as_usual PRINTF-FORMAT
reads_as_usual() {
	# shellcheck disable=SC2059
	printf "$1" >"$file"
	exits 0 swroce links --file "$file"
	equal "$output" "$LINKS"
}

# bad_line TEXT REASON: as the second of three lines.
bad_line() {
	printf 'swr0 eth0\r\n%b\r\nswr1 eth1 gso never max_window 128\r\n' "$1" >"$file"
	exits 1 swroce links --file "$file"
	contains "$output" "swroce: $file:2: $2"
	equal "$(grep -v ^swroce: <<<"$output")" "$LINKS"
}

bad_lines() {
	bad_line "swr2" "a line is DEVICE NETDEV"
	bad_line "rdma link add swr2 type swroce netdev eth2" "a line is DEVICE NETDEV"
	bad_line "swr2, eth2" "the device's name swr2, has a , in it"
	bad_line "swr2 eth2 gso=never" "there is no setting called 'gso=never'"
	bad_line "swr2 eth2 gso" "gso needs a value"
	bad_line "swr2 eth2 max_window 1,024" "max_window must be a whole number, not '1,024'"
	bad_line "swr0 eth2" "swr0 is already on line 1"
	bad_line "swr2 eth0" "eth0 is already on line 1"
	bad_line 'swr2 eth2\xc2\xa0' "column 10 is not plain ASCII"
	bad_line "$(printf '%064d' 0) eth2" "the device's name is longer than 63"
}

unreadable_files() {
	exits 1 swroce links --file "$scratch/absent"
	contains "$output" "absent: No such file"
	exits 1 swroce links --file "$scratch"
	contains "$output" "Is a directory"
	iconv -t UTF-16 <<<"$LINKS" >"$file"
	exits 1 swroce links --file "$file"
	contains "$output" "this is UTF-16"
}

links_as_json() {
	printf '%s\n' 'swr0 eth0 gso never ecn 0' 'a"\ b' >"$file"
	swroce links --json --file "$file" >"$scratch/json" || true
	/usr/bin/python3 -c 'import json, sys; read = json.load(sys.stdin)
assert read["links"] == [{"line": 1, "device": "swr0", "netdev": "eth0",
                          "settings": {"ecn": 0, "gso": "never"}}], read
assert read["errors"][0]["line"] == 2 and "a\"\\" in read["errors"][0]["reason"], read' <"$scratch/json"
}

# misused MESSAGE WORD...
misused() {
	exits 2 swroce "${@:2}"
	contains "$output" "$1"
}

bad_command_lines() {
	misused "a command is needed"
	misused "no command called 'dance'" dance
	misused "no option --loud" status --loud
	misused "'b' is one word too many" doctor a b
	misused "no check called 'pulse'" doctor --only route,pulse
	misused "--count needs a value" top --count
	misused "--interval must be a number from 0.01 up, not 'soon'" top --interval soon
}

documents_commands() {
	local command commands

	exits 0 groff -man -ww -z userspace/tool/swroce.8
	equal "$output" ""
	commands=$(swroce --help | awk '/^  [a-z]/ { print $1 }')
	equal "$commands" "$(sed -n 's/^\.SS //p' userspace/tool/swroce.8)"
	for command in $commands; do
		contains "$(swroce "$command" --help)" "usage: swroce $command "
	done
	contains "$(swroce --version)" "swroce $(sed -n 's/^VERSION := //p' Makefile), ABI "
}

stages() {
	local root=$scratch/root make

	make=(make -s KERNEL=6.12 "DESTDIR=$root")
	"${make[@]}" install
	[[ -x $root/usr/local/bin/swroce && -e $(echo "$root"/lib/modules/*/updates/swroce.ko) ]]
	grep -qx 'ExecStart=/usr/local/bin/swroce apply' \
		"$root/usr/local/lib/systemd/system/multi-user.target.wants/swroce.service"
	"${make[@]}" uninstall
	equal "$(find "$root" ! -type d -o -name '*swroce*')" ""

	"${make[@]}" install LINK="swr0 eth0"
	"${make[@]}" install LINK="swr0 eth0"
	"${make[@]}" uninstall
	equal "$(swroce links --file "$root/etc/swroce/links")" "swr0 eth0"
}

check "links: plain" reads_as_usual 'swr0 eth0\nswr1 eth1 gso never max_window 128\n'
check "links: a byte-order mark and CRLF" reads_as_usual \
	'\xef\xbb\xbfswr0 eth0\r\nswr1 eth1 gso never max_window 128\r\n'
check "links: CR alone" reads_as_usual '# two\rswr0 eth0\rswr1 eth1 gso never max_window 128\r'
check "links: tabs, blank lines, comments and no last newline" reads_as_usual \
	'# caf\xe9\n\n\tswr0\teth0  # one\n \n  swr1 \t eth1 gso never max_window 128#two'
check "links: a bad line is named and stops no other" bad_lines
check "links: a file that cannot be read" unreadable_files
check "links: --json" links_as_json
check "a bad command line is explained" bad_command_lines
check "--help and the manual page cover each command" documents_commands
check "make install and uninstall honour DESTDIR" stages
finish
