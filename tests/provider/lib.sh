# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # suite.sh sets the variables
# What the suites of the provider's installation share.

# stage FOLDER, on the host
stage() {
	rm -rf "$1"
	flock build/vm.lock make -s provider install-provider DESTDIR="$1"
}

# install_staged FOLDER, in a guest: from here on the provider is found as on a real host.
install_staged() {
	tar -c -C "$1" . | tar -x -C / --keep-directory-symlink --no-overwrite-dir
	unset RDMAV_DRIVERS
}

# lists COUNT COMMAND...: this ibv_devices succeeds, and names that many of our devices.
lists() {
	exits 0 "${@:2}"
	equal "$(grep -c '^ *swr[0-9]' <<<"$output")" "$1"
}

# The newest version of glibc that FILE asks for is 2.17, which has no packed relocations either.
needs_an_old_glibc() {
	equal "$(readelf -V "$1" | grep -oE 'GLIBC_[0-9A-Z_.]+' | sort -V | tail -n 1)" GLIBC_2.17
	equal "$(readelf -d "$1" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | xargs)" \
		"libibverbs.so.1 libc.so.6"
}

# make_future_library FOLDER: this host's libibverbs, with another number for its private ABI.
make_future_library() {
	local library

	library=$(ldd build/libswroce.so | awk '$1 == "libibverbs.so.1" { print $3 }')
	LC_ALL=C sed -E 's/(-rdmav|verbs_register_driver_)[0-9]{2}/\179/g' "$library" \
		>"$1/libibverbs.so.1"
}
