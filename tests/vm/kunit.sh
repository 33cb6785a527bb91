#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The KUnit cases of tests/kunit/, on the debug kernel.
# usage: tests/vm/kunit.sh [TOPIC]    just tests/kunit/TOPIC_test.c
# host
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

# in_guest MODULE GLOB
in_guest() {
	device=([a]=swr0 [b]=swr1)
	echo -n "$2" >/sys/module/kunit/parameters/filter_glob
	insmod "$1"
	rmmod swroce_kunit
	[[ $2 != 'swroce_*' ]] || unloads_cleanly
}

build() {
	scripts/build-module "$kernel/build"
	mkdir -p "$farm/product"
	find "$farm" -xtype l -delete
	cp -rsf "$PWD/tests/kunit/." "$farm"
	cp -rsf "$PWD/kernel/." "$farm/product"
	make -j "$(nproc)" -C "$kernel/build" M="$farm" SWROCE_UAPI="$PWD/include/uapi" modules
}

# Prints what the log holds of one suite, without the timestamps.
report_of() {
	tr -d '\r' <"$scratch/console" |
		sed -nE "s/^\[[ 0-9.]+\] //; /# Subtest: swroce_$1\$/,/^(not )?ok [0-9]+ swroce_$1\b/p"
}

# passed NAME REPORT: what KUnit said since the case before it is the explanation.
passed() {
	awk -v name="$1" '
		/^ +(not )?ok [0-9]+ / && $NF == name { verdict = $1; exit }
		{ said = /^ +(not )?ok [0-9]+ / ? "" : said $0 "\n" }
		END { printf "%s", verdict ? said : "it did not report\n"; exit verdict != "ok" }
	' <<<"$2" || exit
}

# count LABEL SOURCE: the cases are taken from the source, so that one cannot go missing.
count() {
	local topic report names name

	topic=$(basename "$2" _test.c)
	report=$(report_of "$topic")
	names=$(grep -oP '\bKUNIT_CASE\w*\(\K\w+' "$2")
	for name in $names; do
		if [[ $report =~ \ $name\ \#\ SKIP\ ([^$'\n']*) ]]; then
			skip "$1$topic: $name" "${BASH_REMATCH[1]}"
		else
			check "$1$topic: $name" passed "$name" "$report"
		fi
	done
}

# boot LABEL TOPIC-GLOB OPTION...
boot() {
	local source

	: >"$scratch/console"
	check "$1the guest ends with no kernel report" scripts/vm --kernel debug \
		--console "$scratch/console" "${@:3}" -- \
		bash tests/vm/kunit.sh --guest "$farm/swroce_kunit.ko" "swroce_$2"
	for source in tests/kunit/$2_test.c; do
		count "$1" "$source"
	done
}

if [[ ${1-} == --guest ]]; then
	in_guest "$2" "$3"
	exit
fi

kernel=$(scripts/kernel debug)
farm=$PWD/build/$(<"$kernel/release")/kunit
check "the test module builds" build
if ((failures == 0)); then
	boot "" "${1-*}"
	# An emulated guest has PCLMULQDQ only under the count meter, which has just one CPU.
	[[ ${1-simd} != simd ]] || boot "with PCLMULQDQ: " simd --meter count --bare
fi
finish
