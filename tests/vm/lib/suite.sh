# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What every suite sources. Documentation/testing.md shows how to write one.
set -euo pipefail
shopt -s inherit_errexit

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failures=0

# check NAME COMMAND...: one counted test. Any command that fails inside it fails it.
check() {
	local name=$1 status

	shift
	set +e
	(
		set -eE
		trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
		"$@"
	) >"$scratch/check" 2>&1
	status=$?
	set -e
	if ((status == 0)); then
		echo "ok $name"
		return
	fi
	failures=$((failures + 1))
	echo "not ok $name"
	tail -n 60 "$scratch/check" | sed 's/^/# /'
}

# skip NAME REASON
skip() { echo "skip $1: $2"; }

# gtest PROGRAM [ARGUMENT...]: each of its cases is a counted test.
gtest() {
	local status=0

	"$@" | tee "$scratch/gtest" || status=$?
	if ! grep -qE '^\[=+\] [1-9][0-9]* tests? from .* ran\.' "$scratch/gtest"; then
		echo "not ok $1 ran to its end"
		status=1
	fi
	((status == 0)) || failures=$((failures + 1))
}

# The last line of a suite. Without it the suite counts as having died.
finish() {
	echo "done"
	((failures == 0))
}

fail() {
	echo "$*" >&2
	return 1
}

# equal ACTUAL EXPECTED
equal() { [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"; }

# contains TEXT PART
contains() { [[ $1 == *"$2"* ]] || fail "no '$2' in: $1"; }

# at_least ACTUAL MINIMUM WHAT
at_least() { (($1 >= $2)) || fail "$3: $1, expected at least $2"; }

# exits STATUS COMMAND...: leaves what the command printed in $output.
exits() {
	local expected=$1 status=0

	shift
	output=$("$@" 2>&1) || status=$?
	((status == expected)) || fail "exit status $status, expected $expected, from $*: $output"
}

# eventually COMMAND...: repeats it until it succeeds, for up to 30 seconds.
eventually() {
	local deadline=$((SECONDS + 30))

	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
		sleep 0.1
	done
}
