#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The packages as distributions judge them, and which kernels DKMS and the build turn away.
# long host
. tests/vm/lib/suite.sh

PATH=$PWD/build/unpacked/usr/sbin:$PATH
version=$(sed -n 's/.*SWR_VERSION "\(.*\)"/\1/p' kernel/version.h)

debs() {
	make deb &>"$scratch/build" || fail "$(tail -n 30 "$scratch/build")"
	lintian --fail-on error,warning build/deb/*.changes
	equal "$(dpkg-deb --field build/swroce_*.deb Version)" "$version"
	# Every compilation has Debian's flags, and none has ours for checks or for speed of building.
	sed -z 's/\\\n//g' "$scratch/build" | grep -E '^g\+\+ .* -c ' >"$scratch/compilations"
	exits 1 grep -v -- '-D_FORTIFY_SOURCE.* -O2 .*-fstack-protector-strong' "$scratch/compilations"
	exits 1 grep -E -- ' (-O0|-Werror) ' "$scratch/compilations"
}

rpms() {
	# Where dpkg keeps the packages, rpm's database knows none of them.
	CXXFLAGS="-O1 -D_GLIBCXX_ASSERTIONS" RPM_OPTIONS=--nodeps make rpm &>"$scratch/build" ||
		fail "$(tail -n 30 "$scratch/build")"
	contains "$(<"$scratch/build")" "-O1 -D_GLIBCXX_ASSERTIONS"
	exits 0 rpm -qlp build/swroce-"$version"-*.rpm
	contains "$output" /usr/bin/swroce
	contains "$output" libswroce
	contains "$(rpm -qlp build/swroce-dkms-*.rpm)" "/usr/src/swroce-$version/dkms.conf"
}

# dkms_builds STATUS KERNEL [HEADERS]
dkms_builds() {
	local folder

	folder=$(scripts/kernel "$2")
	exits "$1" dkms build "swroce/$version" -k "$(<"$folder/release")" \
		--kernelsourcedir "${3-$folder/build}" --dkmstree "$scratch/dkms" \
		--sourcetree "$scratch/root/usr/src" --installtree "$scratch/modules"
}

# Status 77 is what DKMS's hooks for a kernel package take for a skip.
dkms_chooses() {
	mkdir "$scratch"/{dkms,modules,rt}
	dpkg-deb -x build/swroce-dkms_*.deb "$scratch/root"
	dkms_builds 77 5.10
	contains "$output" BUILD_EXCLUSIVE

	cp -r "$(scripts/kernel 6.1)/build/." "$scratch/rt"
	echo CONFIG_PREEMPT_RT=y >>"$scratch/rt/.config"
	dkms_builds 77 6.1 "$scratch/rt"

	dkms_builds 0 6.1
	equal "$(/sbin/modinfo -F version "$scratch"/dkms/swroce/"$version"/6.1*/*/module/swroce.ko)" "$version"
}

too_old() {
	exits 2 make module KERNEL=5.10
	contains "$output" "swroce: needs Linux 6.1 or newer"
	exits 1 grep error: <<<"$output"
}

check "the Debian packages have Debian's flags, and are clean under lintian" debs
check "the RPMs build, with flags from the environment" rpms
check "DKMS skips an old kernel and a real-time one, and builds for 6.1" dkms_chooses
check "a build for Linux 5.10 stops with one line" too_old
finish
