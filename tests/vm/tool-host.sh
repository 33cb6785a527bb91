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
	bad_line '\e[32mswr2 eth2' "column 1 is not plain ASCII"
	bad_line "$(printf '%064d' 0) eth2" "the device's name is longer than 63"
}

# settings.sh holds the module to the same table.
checks_ranges() {
	local name low high value

	while read -r name low high _; do
		for value in "$low" "$high"; do
			exits 0 swroce links --file <(echo "swr0 eth0 $name $value")
		done
		for value in $((low ? low - 1 : 4294967296)) $((high + 1)); do
			bad_line "swr2 eth2 gso never $name $value" "$name must be from $low to $high, not $value"
		done
	done < <(awk -F '|' '/^\| `.*–/ { print $2, $4 }' Documentation/settings.md | sed 's/–/ /; s/[`,]//g')
	equal "$name:$value" :2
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

# No counter gets this far in a test, so the tool's own objects are given the numbers.
json_extremes() {
	g++ -std=c++20 -iquote userspace/tool -o "$scratch/extremes" build/userspace/tool/{json,system}.o \
		-x c++ - -ljansson <<-'EOF'
		#include "json.h"
		using swroce::Json;
		int main() {
			Json list = Json::array().push(INT64_MAX).push(1ULL << 63).push(UINT64_MAX), copy = list;
			copy.push(Json(R"("\u00001)")).push(std::string("\0" "1\xc3\xa9\xc3", 5));
			list.print();
			copy.print();
		}
	EOF
	"$scratch/extremes" | /usr/bin/python3 -c 'import json, sys
numbers, more = map(json.loads, sys.stdin.buffer)
assert numbers == [2**63 - 1, 2**63, 2**64 - 1], numbers
assert more == numbers + [chr(34) + r"\u00001", r"\x001" + chr(233) + r"\xc3"], more'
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
	contains "$(swroce --version)" "swroce $(sed -n 's/.*SWR_VERSION "\(.*\)"/\1/p' kernel/version.h), ABI "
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
check "links: a value beyond its range is named" checks_ranges
check "links: a file that cannot be read" unreadable_files
check "links: --json" links_as_json
check "JSON keeps every digit of 64 bits, and every byte of a name" json_extremes
check "a bad command line is explained" bad_command_lines
check "--help and the manual page cover each command" documents_commands
check "make install and uninstall honour DESTDIR" stages
finish
