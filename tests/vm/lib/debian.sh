# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # suite.sh sets the variables
# Boots of one clean Debian system, which sees nothing of the host but $share, as /mnt.

share=$scratch/share

# Ends the suite if there can be no such system.
use_debian() {
	if ((EUID)); then
		skip "a clean Debian system" "making it takes root"
		finish
		exit
	fi
	image=$(tests/vm/lib/debian-image)
	cp --sparse=always "$image/disk" "$scratch/disk"
	mkdir "$share"
	cp tests/vm/lib/{suite,installed}.sh "$share"
}

# boot FUNCTION: starts the system, runs that function of installed.sh, and shuts it down.
boot() {
	# scripts/vmlib/machine.py has the reasons for these.
	local line="root=/dev/vda rw console=ttyS0 loglevel=5 panic=-1 reboot=t maxcpus=1 noreplace-smp"
	line+=" pci=noacpi no_timer_check tsc=reliable norandmaps mitigations=off cryptomgr.notests"
	line+=" systemd.wants=test.service systemd.default_device_timeout_sec=600"

	echo "cd /mnt; exec >results 2>&1; . ./installed.sh; $1; finish" >"$share/run"
	: >"$share/results"
	qemu-system-x86_64 -nodefaults -no-user-config -display none -no-reboot -accel tcg \
		-cpu max,-erms,-fsrm,-pclmulqdq -smp 2 -m 2G -serial "file:$scratch/console" \
		-kernel "$image/vmlinuz" -initrd "$image/initrd" -append "$line" \
		-drive "file=$scratch/disk,format=raw,if=virtio,cache=unsafe" \
		-virtfs "local,path=$share,mount_tag=test,security_model=none" \
		-netdev hubport,id=unplugged,hubid=0 \
		-device virtio-net-pci,netdev=unplugged,romfile=,addr=9 </dev/null

	grep -vx "done" "$share/results" || true
	failures=$((failures + $(grep -c '^not ok' "$share/results" || true)))
	check "$1: the system ran it to the end, with no kernel report" ended_well
}

ended_well() {
	tail -n 30 "$scratch/console"
	grep -qx "done" "$share/results"
	exits 1 grep -E 'WARNING:|BUG:|Oops|Call Trace:' "$scratch/console"
}
