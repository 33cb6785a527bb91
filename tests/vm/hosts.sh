#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# scripts/vm on other people's machines: a clean Debian 13, with root and without.
# The checks follow one another, each on what the last has left.
# long host
. tests/vm/lib/suite.sh

root=$scratch/root
APT="DEBIAN_FRONTEND=noninteractive apt-get -qq -y"

# as USER COMMAND: on that system. Not by chroot, in which there can be no user namespace.
as() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount --pid --fork sh -ec '
		mount --bind "$0" "$0"
		cd "$0"
		mount -t proc proc proc
		mount --rbind /dev dev
		mount --rbind /sys sys
		pivot_root . mnt
		umount -l /mnt
		exec env -i /sbin/runuser -l "$1" -c "set -e; $2"
	' "$root" "$1" "$2"
}

make_root() {
	mmdebstrap --quiet --variant=apt --include=make,mount,passwd trixie "$root" \
		"$(. scripts/lib.sh && debian_sources trixie)"
	as root "useradd -m user; apt-get -qq update"
	mkdir "$root/home/user/swroce"
	git ls-files -z | tar -c --null -T - | tar -x -C "$root/home/user/swroce"
	as root "chown -R user /home/user"
}

install() { as root "$APT --no-install-recommends install $*" >/dev/null; }

# demo USER FOLDER
demo() {
	exits 0 as "$1" "cd $2; make demo"
	echo "$output"
	contains "$output" "rdma-ping-2"
	[[ $output =~ veth0\ sent\ 6[0-9]\ MiB ]]
	exits 1 grep -E -- ' -O2 |^ +(CC|LD) |^(Setting up|Get:)' <<<"$output"
}

demo_without_root() {
	install qemu-system-x86
	cp "$root/var/lib/dpkg/status" "$scratch"
	demo user "swroce; export SWROCE_CACHE=~/a,cache"
	cmp "$root/var/lib/dpkg/status" "$scratch/status"
	[[ ! -e $root/usr/bin/gcc ]]
}

demo_as_root() {
	as root "$APT --auto-remove purge qemu-system-x86" >/dev/null
	as root "cp -r /home/user/swroce .; make -C swroce clean"
	demo root swroce
}

action() {
	exits 7 as root "cd /tmp; RUNNER_TEMP=/root/.cache INPUT_NODES=2 INPUT_OPTIONS=\"--env 'A=b c'
--cpus 1\" \
		INPUT_RUN='echo \$A; on node2 ibv_devices; sh -c \"exit 7\"; true' ~/swroce/.github/actions/vm/run"
	contains "$output" "b c"
	contains "$output" swr2
}

devinfo() {
	exits 0 as user "swroce-vm -- ibv_devinfo"
	equal "$(grep -c PORT_ACTIVE <<<"$output")" 2
}

installed() {
	install build-essential debhelper dh-dkms
	as root "make -s -C swroce deb; cp swroce/build/*.deb /tmp; rm -r swroce /home/user/swroce"
	install "/tmp/swroce_*.deb /tmp/swroce-vm_*.deb"
	devinfo
}

# As on a distribution that is not Debian.
own_kernel() {
	as root "mv /etc/apt/sources.list /root; rm -rf /home/user/.cache"
	exits 125 as user "swroce-vm -- true"
	contains "$output" "has no kernel in /boot"

	as root "cp sources.list /etc/apt"
	install linux-image-amd64 linux-headers-amd64 tiny-initramfs
	as root "rm /etc/apt/sources.list; chmod 600 /boot/vmlinuz-*"
	exits 125 as user "swroce-vm -- true"
	contains "$output" "sudo chmod a+r /boot/vmlinuz-"

	as root "chmod a+r /boot/vmlinuz-*"
	devinfo
	contains "$output" "this machine's own kernel"
}

if ((EUID)); then
	skip "a clean Debian 13" "making it takes root"
else
	make_root
	check "make demo needs no root once QEMU is there, and installs nothing" demo_without_root
	check "make demo as root installs what it lacks" demo_as_root
	check "the action's script passes its inputs in and the status out" action
	check "the installed swroce-vm needs neither a checkout nor root" installed
	check "without Debian's archive the guest boots the host's kernel, or says why not" own_kernel
fi
finish
