# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What goes around the module, the provider and the tool on a real system.

UNIT_DIR ?= $(PREFIX)/lib/systemd/system
UDEV_DIR ?= $(PREFIX)/lib/udev/rules.d
LINKS := $(DESTDIR)/etc/swroce/links
VM_DIR := $(DESTDIR)$(PREFIX)/share/swroce
DKMS_DIR := $(DESTDIR)/usr/src/swroce-$(VERSION)
VM_FILES := kernel include $(addprefix scripts/,vm vmlib guest kernel build-module trixie lib.sh \
	debug-kernel.config kcsan-kernel.config packages.txt list-packages missing-packages \
	install-packages with-packages)

# Enabled by a link beside the unit, so that a staged tree needs no systemctl.
UNIT_LINK := $(DESTDIR)$(UNIT_DIR)/multi-user.target.wants/swroce.service

# $(call install_filled,FILE,FOLDER)
install_filled = sed 's|@BINDIR@|$(PREFIX)/bin|' scripts/packaging/$(1) | \
	install -D -m 644 /dev/stdin "$(DESTDIR)$(2)/$(1)"

# $(call install_tree,FILES,FOLDER)
install_tree = umask 022 && rm -rf "$(2)" && install -d "$(2)" && \
	tar -c --exclude=__pycache__ --mode=u=rwX,go=rX $(1) | tar -x --no-same-owner -C "$(2)"

reload_systemd = [ -n "$(DESTDIR)" ] || [ ! -d /run/systemd/system ] || systemctl daemon-reload

.PHONY: install install-user install-module install-units install-vm install-dkms uninstall deb rpm

install: install-module install-user install-vm
ifdef LINK
	grep -qxF '$(LINK)' "$(LINKS)" || printf '\n%s\n' '$(LINK)' >>"$(LINKS)"
	$(if $(DESTDIR),,$(PREFIX)/bin/swroce apply)
endif

install-user: install-provider install-tool install-units

install-module: module
	@scripts/install-module $(KDIR) "$(DESTDIR)"

install-units:
	$(call install_filled,swroce.service,$(UNIT_DIR))
	$(call install_filled,90-swroce.rules,$(UDEV_DIR))
	install -d "$(dir $(UNIT_LINK))"
	ln -sf ../swroce.service "$(UNIT_LINK)"
	[ -e "$(LINKS)" ] || install -D -m 644 scripts/packaging/links "$(LINKS)"
	$(reload_systemd)

# The module is built for each guest's kernel, so its source comes too.
install-vm:
	$(call install_tree,$(VM_FILES),$(VM_DIR))
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man1" scripts/packaging/swroce-vm.1
	install -d "$(DESTDIR)$(PREFIX)/bin"
	ln -sf ../share/swroce/scripts/vm "$(DESTDIR)$(PREFIX)/bin/swroce-vm"

install-dkms:
	$(call install_tree,kernel include,$(DKMS_DIR))
	sed 's/#MODULE_VERSION#/$(VERSION)/' scripts/packaging/dkms.conf | \
		install -m 644 /dev/stdin "$(DKMS_DIR)/dkms.conf"

# For every kernel, as it may have changed since. An edited links file stays.
uninstall: uninstall-provider
	@scripts/uninstall-module "$(DESTDIR)"
	rm -f "$(DESTDIR)$(PREFIX)/bin/swroce" "$(DESTDIR)$(PREFIX)/share/man/man8/swroce.8" \
		"$(UNIT_LINK)" "$(DESTDIR)$(UNIT_DIR)/swroce.service" \
		"$(DESTDIR)$(UDEV_DIR)/90-swroce.rules" "$(DESTDIR)$(PREFIX)/bin/swroce-vm"
	rm -rf "$(VM_DIR)" "$(DESTDIR)$(PREFIX)/share/man/man1/swroce-vm.1"
	! cmp -s scripts/packaging/links "$(LINKS)" || rm "$(LINKS)"
	[ ! -d "$(dir $(LINKS))" ] || rmdir --ignore-fail-on-non-empty "$(dir $(LINKS))"
	$(reload_systemd)

deb rpm:
	@scripts/build-packages $@ $(VERSION) $(BUILD)
