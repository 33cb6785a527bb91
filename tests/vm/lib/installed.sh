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
