#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Programs with another libibverbs than the host's: a static one, a future one, conda's, an image's.
# long vm 6.12: --kernel 6.12
. tests/vm/lib/suite.sh
. tests/provider/lib.sh

stem=$RDMAV_DRIVERS driver_file=/etc/libibverbs.d/swroce.driver
# Each would be loaded by every program below.
rm -f /etc/libibverbs.d/*

future_library_is_refused() {
	make_future_library "$scratch"
	lists 0 env LD_LIBRARY_PATH="$scratch" ibv_devices
	contains "$output" "swroce: this libibverbs is newer than the provider"
	exits 1 env LD_LIBRARY_PATH="$scratch" swroce doctor --only provider
	contains "$output" "the provider, $stem, does not serve this libibverbs"
}

doctor_cures_conda() {
	local prefix="$scratch/my env" doctor

	doctor=(env -u RDMAV_DRIVERS CONDA_PREFIX="$prefix" swroce doctor --only provider)
	echo "driver $stem" >$driver_file
	mkdir -p "$prefix"/{lib,etc/libibverbs.d}
	exits 0 "${doctor[@]}"
	contains "$output" "swroce cdi, another prefix RDMAV_DRIVERS=$stem, and a static link"
	touch "$prefix/lib/libibverbs.so.1"
	exits 1 "${doctor[@]}"
	contains "$output" "the conda environment $prefix has its own libibverbs"
	eval "$(sed -n 's/^ *fix: //p' <<<"$output")"
	exits 0 "${doctor[@]}"
	contains "$output" "the conda environment $prefix has the provider"
}

# spec FILTER [DEVICE]
spec() { swroce cdi "${@:2}" | jq -r "$1" | xargs; }

spec_has_devices_and_provider() {
	local nodes='.devices[] | .name, .containerEdits.deviceNodes[].path' at=/dev/infiniband

	echo "driver $stem" >$driver_file
	equal "$(spec "$nodes")" "swr0 $at/uverbs0 swr1 $at/uverbs1 all $at/uverbs0 $at/uverbs1"
	equal "$(spec "$nodes" swr1)" "swr1 $at/uverbs1 all $at/uverbs1"
	equal "$(spec '.containerEdits | .env[], .deviceNodes[].path, .mounts[].containerPath')" \
		"RDMAV_DRIVERS=$stem $at/rdma_cm $(echo "$stem"-rdmav*.so) $driver_file"
}

spec_is_whole_or_absent() {
	rm -f $driver_file
	exits 1 env -u RDMAV_DRIVERS swroce cdi
	equal "$output" "swroce: the provider is not installed; see swroce doctor"
	exits 1 swroce cdi swr9
	contains "$output" "swr9: no such swroce device"
	rdma dev set swr1 name odd_
	equal "$(spec '.devices[].name' 2>"$scratch/errors")" "swr0 all"
	contains "$(<"$scratch/errors")" "CDI cannot name a device 'odd_'"
}

gtest env -u RDMAV_DRIVERS build/tests/provider/static-test --gtest_filter=WrCalls.OneBatch*
check "a library with an unknown private ABI gets a message" future_library_is_refused
check "doctor names the step for a conda environment" doctor_cures_conda
check "the CDI spec has the devices, rdma_cm and the provider" spec_has_devices_and_provider
check "the CDI spec is valid, or is not written" spec_is_whole_or_absent
finish
