#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What scripts/install-packages asks for on a fresh machine, with stand-ins for Debian's tools.
# host
. tests/vm/lib/suite.sh

bin=$scratch/bin
mkdir "$bin"
cp scripts/{install,list,missing}-packages scripts/packages.txt "$bin"
PATH=$bin:$PATH

# stand_in NAME: its body comes from standard input.
stand_in() {
	{ echo '#!/bin/bash -e'; cat; } >"$bin/$1"
	chmod +x "$bin/$1"
}

stand_in unpack-packages <<<:
stand_in micromamba <<<:
stand_in sudo <<<'exec "$@"'
stand_in dpkg-query <<<"sed 's/^/installed /' $scratch/installed"
# Like the real one, it refuses to run twice at once.
stand_in apt-get <<EOF
mkdir $scratch/busy
sleep 0.2
printf '%s\n' "\$@" | sed '1,/^install$/d' >>$scratch/installed
rmdir $scratch/busy
EOF

# installs 'PACKAGES' FLAG...: which it installs, of one package from each part of the list.
installs() {
	: >"$scratch/installed"
	install-packages "${@:2}"
	equal "$(grep -xE 'make|clang|qemu-system-arm|.*trixie.*' "$scratch/installed" | xargs)" "$1"
}

provided() {
	echo "libelf1t64 libelf1 (= 0.192-4), other" >"$scratch/installed"
	equal "$(missing-packages module | grep -xE 'libelf1|make')" make
}

two_at_once() {
	: >"$scratch/installed"
	install-packages &
	install-packages
	wait $!
	equal "$(grep -cx make "$scratch/installed")" 1
}

check "the tests do without the matrix" installs "clang make"
check "a guest does without the tests and the matrix" installs "make" --no-tests
check "the matrix takes everything" installs "clang make qemu-system-arm" --matrix
check "a guest of the matrix does without the tests" \
	installs "make qemu-system-arm" --no-tests --matrix
check "a section can be named" installs "make" module
check "a package that another provides is there" provided
check "two at once both succeed, and install once" two_at_once
finish
