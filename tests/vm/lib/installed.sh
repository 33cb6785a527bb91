# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What runs inside the system of debian.sh. The last functions are one boot each.
# shellcheck source=tests/vm/lib/suite.sh
. ./suite.sh

export HOME=/root DEBIAN_FRONTEND=noninteractive
echo 1 >/sys/devices/system/cpu/cpu1/online

# udev renames the NIC from eth0 while the system boots.
NIC=enp0s9

# DKMS makes itself a signing key when it first builds anything.
all_files() {
	find /etc /opt /usr /var/lib/dkms ! -type d ! -path '/var/lib/dkms/mok.*' -o -name '*swroce*' |
		sort
}

listens() { [[ $(rdma resource show cm_id) == *LISTEN* ]]; }
has_gid() { [[ $(swroce status) == *192.0.2.1* ]]; }
has_setting() { swroce set "$1" | grep -qx "$2 *$3"; }
as_nobody() { timeout 120 setpriv --reuid 65534 --regid 65534 --clear-groups env -i "$@"; }

pings() {
	ip link set $NIC up
	ip address add 192.0.2.1/24 dev $NIC
	eventually has_gid
	as_nobody /usr/bin/rping -s -a 192.0.2.1 -C 3 -V &
	eventually listens
	equal "$(as_nobody /usr/bin/rping -c -a 192.0.2.1 -C 3 -vV | grep -c '^ping data')" 3
	wait $!
}

loads_by_itself() {
	[[ ! -e /sys/module/swroce ]]
	rdma link add swr0 type swroce netdev $NIC
	contains "$(swroce status)" "swr0: DOWN on $NIC"
}

list_links() {
	printf '%s\r\n' "swr0 $NIC gso never" "mistake" "late0 late max_window 128" >>/etc/swroce/links
}

is_back() {
	contains "$(swroce status)" "swr0: DOWN on $NIC"
	has_setting swr0 gso never
	contains "$(journalctl -b -u swroce.service)" "a line is DEVICE NETDEV"
}

follows_netdev() {
	ip link add late type dummy
	eventually has_setting late0 max_window 128
	ip link delete late
	ip link add early type dummy
	udevadm settle
	exits 1 swroce status late0
	ip link set early name late
	eventually has_setting late0 max_window 128
}

# The service alone, as for a netdev that udev saw before /usr/local was mounted.
service_adds_links() {
	sed -i /^mistake/d /etc/swroce/links
	ip link delete late
	rmmod swroce
	systemctl restart swroce.service
	has_setting swr0 gso never
	swroce doctor
}

nothing_left() {
	rmmod swroce
	all_files | diff /root/before -
	exits 1 modprobe swroce
	equal "$(systemctl show -P LoadState swroce.service)" not-found
	equal "$(dkms status)" ""
}

after_installing() {
	check "rdma link add loads the module" loads_by_itself
	check "rping passes for a user with no environment" pings
	list_links
}

after_rebooting() {
	check "the link and its setting are back, in spite of a bad line" is_back
	check "rping passes after the reboot" pings
	check "a link follows a netdev that appears or is renamed" follows_netdev
	check "the service adds the links, and doctor finds no fault" service_adds_links
}

dkms_installed() { contains "$(dkms status)" "$(uname -r), x86_64: installed"; }

install_packages() {
	all_files >/root/before
	check "the packages install" apt-get install -y ./swroce_*.deb ./swroce-dkms_*.deb
	check "DKMS has built the module" dkms_installed
	after_installing
}

purge_packages() {
	after_rebooting
	check "the packages are purged" apt-get purge -y swroce swroce-dkms
	check "nothing is left" nothing_left
}

NVME_DISK=/dev/nvme0n1

version_of() { cat /sys/module/swroce/version 2>/dev/null || echo none; }

# Compiling twice under emulation would take most of an hour, and vm/install-deb does it once.
use_built_modules() {
	local module

	for module in /mnt/swroce-*.ko; do
		echo "MAKE[0]='cp $module kernel/swroce.ko'" >"/etc/dkms/$(basename "$module" .ko).conf"
	done
}

installs_the_release() {
	use_built_modules
	apt-get install -y ./released/swroce_*.deb ./released/swroce-dkms_*.deb
	ip link set $NIC up
	ip link add wire type dummy
	ip link set wire up
	ip address add 192.0.2.1/24 dev wire
	printf '%s\r\n' "swr0 wire gso never  # kept" "swr1 $NIC max_window 128" >>/etc/swroce/links
	cp /etc/swroce/links /root/links
	swroce apply
	equal "$(version_of)" none
}

mounts_nvme() {
	./storage nvme_serve 192.0.2.1
	./storage nvme_connect 192.0.2.1
	mkfs.ext4 -q $NVME_DISK
	mkdir /srv/nvme
	mount $NVME_DISK /srv/nvme
}

# fio_verify OPTION...
fio_verify() {
	fio --thread --name=data --directory=/srv/nvme --size=4m --bs=64k --direct=1 --rw=randwrite \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 "$@"
}

keep_writing() {
	until [[ -e /run/enough ]]; do
		fio_verify >/dev/null
		echo >>/run/rounds
	done
}

upgrades_under_fio() {
	local writer

	keep_writing &
	writer=$!
	apt-get install -y ./swroce_*.deb ./swroce-dkms_*.deb </dev/null
	exits 1 swroce reload
	contains "$output" nvme_rdma
	equal "$(version_of)" none
	touch /run/enough
	wait $writer
	at_least "$(wc -l </run/rounds)" 2 "rounds of fio"
	cmp /etc/swroce/links /root/links
	equal "$(dkms status | wc -l)" 1
}

reloads() {
	umount /srv/nvme
	./storage nvme_disconnect
	# The target still listens, and so is left with something to restore.
	exits 1 swroce reload --force
	sed -n 's/^ *fix: //p' <<<"$output" >/root/fix
	[[ -s /root/fix ]]
	equal "$(version_of)" "$(dpkg-query -W -f '${Version}' swroce-dkms)"
	has_setting swr0 gso never
	has_setting swr1 max_window 128
}

data_is_whole() {
	bash -e /root/fix
	./storage nvme_connect 192.0.2.1
	e2fsck -fn $NVME_DISK
	mount $NVME_DISK /srv/nvme
	fio_verify --verify_only
	exits 1 rmmod swroce
	umount /srv/nvme
	./storage nvme_disconnect
}

upgrade_packages() {
	check "the released packages install" installs_the_release
	check "ext4 is mounted over NVMe-oF" mounts_nvme
	check "the upgrade keeps the links file and fio's data, and reload refuses" upgrades_under_fio
	check "once it is unmounted, reload brings the new module with the links" reloads
	check "the data is whole, and the new module will not unload under it" data_is_whole
}

after_upgrading() {
	check "the service is still enabled" equal "$(systemctl is-active swroce.service)" active
	check "the link is back after a reboot" has_setting swr1 max_window 128
}

installs_a_link() {
	ip link add first type dummy
	make -C clone install LINK="first0 first"
	contains "$(swroce status)" "first0: DOWN on first"
	equal "$(swroce links)" "first0 first"
	rmmod swroce
}

keeps_edited_links() {
	make -C clone uninstall
	grep -q late0 /etc/swroce/links
	rm -r /etc/swroce
}

make_install() {
	all_files >/root/before
	check "make install, with a link" installs_a_link
	after_installing
}

make_uninstall() {
	after_rebooting
	check "make uninstall keeps an edited links file" keeps_edited_links
	check "nothing else is left" nothing_left
}

as_typed() {
	ip link set $NIC down name eth0
	ip link set eth0 up
	ip address add 192.0.2.1/24 dev eth0
	exits 0 env -C clone bash -e /mnt/readme
	equal "$(grep -c '^ping data' <<<"$output")" 3
	[[ $output =~ \ 65536\ +5000\  ]] || fail "no result of ib_write_bw in: $output"
}

follow_readme() { check "the README's commands work as typed" as_typed; }
