# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

define HELP
make [KDIR=DIR]          the module, for the running kernel or DIR, the provider and the tool
make module KERNEL=NAME  the module for a test kernel, such as 6.1, 6.12, 7.3 or debug
make provider            the provider alone
make tool                the swroce tool alone
make install [LINK=...]  install all three and swroce-vm; LINK='swr0 eth0' adds that link, for good
make uninstall           remove them; both honour DESTDIR and PREFIX
make deb                 the packages swroce, swroce-dkms and swroce-vm, in build/
make rpm                 the first two as RPMs
make demo                run rping and ib_write_bw in a guest
make test [ONLY=WORDS]   all checks, or the jobs whose names contain one of WORDS
make test-long           the jobs that are too slow for make test
make matrix [ONLY=WORDS] each supported kernel, architecture and libibverbs
make fuzz [SECONDS=600]  each fuzz target for that long
make soak [MINUTES=30]   checked traffic with loss, link flaps, kill -9 and reloads
make churn               20,000 connections, after which the kernel's memory must be back
make coverage            the lines of the pure code that the host tests reach
make lint                the linters alone
make bench               compare with rxe
make clean               remove build/
endef

BUILD := build
VERSION := $(shell sed -n 's/.*SWR_VERSION "\(.*\)"/\1/p' kernel/version.h)
CXXFLAGS ?= -O2 -g
override CXXFLAGS := -std=c++20 -Wall -Wextra -Iinclude/uapi -MMD $(CPPFLAGS) $(CXXFLAGS)
MAKEFLAGS += --no-print-directory

ifdef KERNEL
KDIR = $(shell scripts/kernel $(KERNEL))/build
else
KDIR ?= /lib/modules/$(shell uname -r)/build
endif

# The assembly behind kernel/mem/crc.h, for the programs that link that code.
CRC_LOOPS_x86_64 := kernel/mem/crc_x86.S
CRC_LOOPS_aarch64 := kernel/mem/crc_arm64.S
CRC_LOOPS := $(CRC_LOOPS_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null))))

# The fragments add to these.
HOST_TESTS :=
GUEST_PROGRAMS :=

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all module packages programs list-host-tests demo test test-long lint clean help

-include $(wildcard userspace/*/build.mk) $(wildcard tests/*/build.mk)
include scripts/packaging/build.mk

all: provider tool module

module:
	+@scripts/build-module $(KDIR)

packages:
	@scripts/install-packages

# What the checks build. A newer compiler's warning must not stop anyone else.
programs matrix-programs: override CXXFLAGS += -Werror
programs: provider tool $(HOST_TESTS) $(GUEST_PROGRAMS)

list-host-tests:
	@echo $(HOST_TESTS)

demo:
	@scripts/with-packages 'module guests programs' scripts/vm --verbose -- scripts/demo

test: packages
	@tests/run $(ONLY)

test-long: packages
	@scripts/install-packages packaging reports
	@tests/run --long $(ONLY)

lint: packages
	@tests/run lint/

clean:
	rm -rf $(BUILD)

help:
	@:$(info $(HELP))
