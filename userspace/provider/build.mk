# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

# Debian keeps the library beside the compiler's own. Name another with IBVERBS_PREFIX.
ifdef IBVERBS_PREFIX
IBVERBS_CFLAGS := -isystem $(IBVERBS_PREFIX)/include
IBVERBS_LIBDIR := $(IBVERBS_PREFIX)/lib
IBVERBS_LIBS := -L$(IBVERBS_LIBDIR) -Wl,-rpath,$(IBVERBS_LIBDIR) -libverbs
else
IBVERBS_CFLAGS :=
IBVERBS_LIBDIR := $(abspath $(dir $(shell $(CC) -print-file-name=libibverbs.so 2>/dev/null)))
IBVERBS_LIBS := -libverbs
endif

# $(call ibverbs_has,FUNCTION,MACRO) defines MACRO if verbs.h declares FUNCTION.
ibverbs_has = $(shell echo 'void *p = $(1);' | $(CC) $(IBVERBS_CFLAGS) -include infiniband/verbs.h \
	-fsyntax-only -xc - 2>/dev/null && echo -D$(2))
IBVERBS_CFLAGS += $(call ibverbs_has,ibv_wr_flush,HAVE_IBV_WR_FLUSH)
IBVERBS_CFLAGS += $(call ibverbs_has,ibv_wr_atomic_write,HAVE_IBV_WR_ATOMIC_WRITE)
# The fields that a designated initializer leaves out are meant to be zero.
IBVERBS_CFLAGS += -Wno-missing-field-initializers

# libibverbs looks for a file with the number of its private ABI, which is the release that last
# changed it. The provider serves those that libibverbs.cpp names, and under the others says why not.
PROVIDER_ABIS := 25 33 34 57 59 64 65 $(shell seq 66 79)
PROVIDER_NAMES := $(PROVIDER_ABIS:%=libswroce-rdmav%.so)

PROVIDER := $(BUILD)/libswroce.so
STATIC_PROVIDER := $(BUILD)/swroce-static.o
PROVIDER_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard userspace/provider/*.cpp))
PROVIDER_IMPORTS := $(BUILD)/userspace/provider/imports.so
PROVIDER_DIR ?= $(IBVERBS_LIBDIR)/libibverbs
PROVIDER_CONFIG_DIR ?= $(IBVERBS_PREFIX)/etc/libibverbs.d

.PHONY: provider static-provider install-provider uninstall-provider have-libibverbs

provider: $(PROVIDER) $(addprefix $(BUILD)/,$(PROVIDER_NAMES))

static-provider: $(STATIC_PROVIDER)

have-libibverbs:
	@test -e "$(IBVERBS_LIBDIR)/libibverbs.so" || \
		{ echo "The provider needs libibverbs-dev: run 'make packages'." >&2; exit 1; }

$(PROVIDER_OBJECTS): $(BUILD)/%.o: %.cpp $(wildcard $(IBVERBS_LIBDIR)/libibverbs.so) | have-libibverbs
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(IBVERBS_CFLAGS) -fPIC -fno-plt -fvisibility=hidden -fno-exceptions \
		-fno-rtti -c $< -o $@

$(PROVIDER_IMPORTS): $(addprefix userspace/provider/imports/,libibverbs.c libibverbs.map)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC $< \
		-Wl,-soname,libibverbs.so.1,--version-script=$(word 2,$^) -o $@

# Linked as C, so that any use of the C++ run-time library fails here. Packed relocations would
# keep it out of an image whose glibc is older than 2.36.
$(PROVIDER): $(PROVIDER_OBJECTS) $(PROVIDER_IMPORTS) userspace/provider/exports.map
	$(CC) $(filter-out %pack-relative-relocs,$(LDFLAGS)) -shared $(filter-out %.map,$^) \
		-Wl,--no-undefined,--version-script=$(filter %.map,$^) -o $@

$(addprefix $(BUILD)/,$(PROVIDER_NAMES)): $(PROVIDER)
	@ln -sf $(<F) $@

$(STATIC_PROVIDER): userspace/provider/link-static $(PROVIDER_OBJECTS) \
		$(wildcard $(IBVERBS_LIBDIR)/libibverbs.a)
	CC='$(CC)' $< $@ $(IBVERBS_LIBDIR)/libibverbs.a $(PROVIDER_OBJECTS)

# The .driver file has the whole path, so that it also suits a libibverbs under another prefix.
install-provider: $(PROVIDER)
	install -D -m 644 -t "$(DESTDIR)$(PROVIDER_DIR)" $(PROVIDER)
	for name in $(PROVIDER_NAMES); do \
		ln -sf $(<F) "$(DESTDIR)$(PROVIDER_DIR)/$$name" || exit; done
	sed 's|@PROVIDER_DIR@|$(abspath $(PROVIDER_DIR))|' userspace/provider/swroce.driver | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(PROVIDER_CONFIG_DIR)/swroce.driver"

uninstall-provider:
	rm -f "$(DESTDIR)$(PROVIDER_DIR)"/libswroce-rdmav*.so "$(DESTDIR)$(PROVIDER_DIR)/libswroce.so" \
		"$(DESTDIR)$(PROVIDER_CONFIG_DIR)/swroce.driver"

-include $(PROVIDER_OBJECTS:.o=.d)
