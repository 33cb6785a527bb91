#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# scripts/vm and tests/run keep their promises; above all, they fail when they should.
# host
. tests/vm/lib/suite.sh

top=$PWD
vm() { "$top/scripts/vm" --cpus 1 "$@"; }

# rejects MESSAGE ARGUMENT...
rejects() {
	exits 125 scripts/vm "${@:2}"
	contains "$output" "$1"
}

bad_options() {
	rejects "give a command"
	rejects "put -- before" true
	rejects "unknown option --colour" --colour -- true
	rejects "no file or folder, nor one of 6.1" --kernel 5.4 -- true
	rejects "not an x86 kernel image" --kernel README.md -- true
	rejects "not a built kernel tree" --kernel kernel -- true
	rejects "--peer can be given only once" --peer true --peer false -- true
	rejects "--capture can be given only once" --capture a --capture b -- true
	rejects "at most 250" --nodes 251 -- true
	rejects "without --peer" --nodes 2 --peer true -- true
	rejects "not a size" --memory lots -- true
	rejects "not a positive" --timeout 0 -- true
	rejects "one CPU only" --meter count --cpus 2 -- true
	rejects "needs a terminal" --shell </dev/null
	exits 0 scripts/vm --help
	contains "$output" "exit status"
}

# A machine with no apt, and next to nothing else.
names_what_is_missing() {
	mkdir "$scratch/bin"
	ln -s /usr/bin/{dirname,readlink,id} "$scratch/bin"
	exits 125 env PATH="$scratch/bin" scripts/vm -- true
	contains "$output" "lacks qemu-system-x86_64 (QEMU), bsdtar (libarchive)"
}

passes_through() {
	local arguments=("two words" "" "\$HOME" "it's" $'line\nbreak' "*" --) status=0

	mkdir "$scratch/a folder, with comma"
	cd "$scratch/a folder, with comma"
	head -c 1000000 /dev/urandom >input
	# shellcheck disable=SC2016 # the guest expands these
	vm --bare --env 'WORD=a b' -- bash -c '
		printf "<%s>" "$@" >arguments
		cat input
		echo "$WORD" >/dev/stderr
		echo lost >../outside
		sleep 1000 &
		exit 42' - "${arguments[@]}" >stdout 2>stderr || status=$?
	equal "$(<stderr)" "a b"
	equal $status 42
	cmp input stdout
	equal "$(<arguments)" "$(printf '<%s>' "${arguments[@]}")"
	[[ ! -e ../outside ]]
}

time_limit() {
	exits 124 vm --bare --timeout 5 -- sleep 1000
	contains "$output" "time limit of 5 s"
}

kernel_warning() {
	cp tests/vm/lib/warn.c "$scratch"
	echo "obj-m := warn.o" >"$scratch/Kbuild"
	make -C "$(scripts/kernel 6.12)/build" M="$scratch" modules
	exits 125 vm --bare -- insmod "$scratch/warn.ko"
	contains "$output" "WARNING: CPU"
}

silent_death() {
	exits 125 vm --bare -- busybox reboot -nf
	contains "$output" "without reporting success"
}

peer_failure() {
	exits 7 vm --bare --peer "hostname; exit 7" -- sleep 1000
	contains "$output" "peer"$'\n'
}

interactive_shell() {
	touch "$scratch/screen"
	# shellcheck disable=SC2016,SC2094 # types at the prompt once it is on the screen
	{
		until grep -q "root@guest" "$scratch/screen" || [[ -e $scratch/ended ]]; do sleep 0.2; done
		echo 'echo $((6 * 7)) on $(tty); exit'
		until [[ -e $scratch/ended ]]; do sleep 0.2; done
	} | {
		script -qec "scripts/vm --cpus 1 --bare --timeout 120 --shell" /dev/null >"$scratch/screen" ||
			echo "exit status $?" >"$scratch/screen"
		touch "$scratch/ended"
	}
	contains "$(<"$scratch/screen")" "42 on /dev/hvc0"
}

# judged SUITE-BODY CLOSING-LINE: what tests/run makes of a tree with that one suite.
judged() {
	local tree=$scratch/tree

	mkdir -p "$tree"/{scripts,tests/vm}
	cp tests/run "$tree/tests"
	cp scripts/lint "$tree/scripts"
	echo "programs list-host-tests: ; @:" >"$tree/Makefile"
	printf '%s\n' "# host" ". $top/tests/vm/lib/suite.sh" "$1" >"$tree/tests/vm/one.sh"
	exits "$([[ $2 == *", 0 failed"* ]] && echo 0 || echo 1)" "$tree/tests/run" vm/
	equal "${output##*$'\n'}" "$2"
}

# The build is one more pass in each.
runner_counts() {
	judged "check a true; skip b why; finish" "2 passed, 0 failed, 1 skipped"
	judged "late() { false; true; }; check a late; check b true; finish" "2 passed, 1 failed"
	judged "check a true; exit 0" "2 passed, 1 failed"
	judged "check a true; echo done; exit 125" "2 passed, 1 failed"
	judged "finish" "1 passed, 1 failed"
	judged "gtest true; finish" "1 passed, 1 failed"
}

check "bad options are refused by name" bad_options
check "programs that the host lacks are named" names_what_is_missing
check "arguments, output, files and status pass through" passes_through
check "the time limit ends a run" time_limit
check "a kernel warning fails a run" kernel_warning
check "a guest that vanishes fails a run" silent_death
check "a failing peer fails a run" peer_failure
check "--shell gives a shell on a terminal" interactive_shell
check "the runner counts failures, skips and suites that die" runner_counts
finish
