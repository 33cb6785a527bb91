# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2034 # for the scripts that source this
# What the scripts that download share: the cache, and an apt that needs no root.
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
cache=${SWROCE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/swroce}
PATH=$PATH:/usr/sbin:/sbin

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
# The exit status on a machine that has no way to Debian's archive.
NO_DEBIAN=3

# apt drops only root's privileges, to a user who could not write to the cache.
apt_options=(-o APT::Sandbox::User=root -o Acquire::Retries=3)

digest() { sha256sum | cut -c 1-12; }

# update_lists FOLDER: from here on, apt_options name package lists that are fresh and our own.
update_lists() {
	apt_options+=(-o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1")
	mkdir -p "$1"/{lists,archives}/partial
	flock "$1/lock" apt-get -qq "${apt_options[@]}" update >&2 ||
		echo "Some package lists could not be read; trying the rest" >&2
}

# For mmdebstrap, whose apt would not otherwise fetch as this machine's does, by its proxy for one.
acquire_settings() { apt-config dump Acquire; }

# mirror LABEL
mirror() {
	# shellcheck disable=SC2016 # for apt
	apt-get "${apt_options[@]}" indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

# debian_sources SUITE: apt's lines for it, on the mirrors from which this machine takes its own.
debian_sources() (
	if [[ -e $KEYRING ]] && command -v apt-get >/dev/null; then
		[[ $(mirror Debian) ]] || update_lists "$cache/apt"
		main=$(mirror Debian) security=$(mirror Debian-Security)
	fi
	if [[ -z ${main-} ]]; then
		echo "This machine's apt reaches no mirror of Debian" >&2
		exit $NO_DEBIAN
	fi
	echo "deb [signed-by=$KEYRING] $main $1 main"
	[[ -z $security || $1 == *-* || $1 == sid ]] || echo "deb [signed-by=$KEYRING] $security $1-security main"
)
