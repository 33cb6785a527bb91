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

# The number of the library's private ABI names both the provider and the function that it calls.
IBVERBS_ABI := $(shell nm -D $(IBVERBS_LIBDIR)/libibverbs.so 2>/dev/null | \
	sed -n 's/.* verbs_register_driver_\([0-9]*\).*/\1/p')

# $(call ibverbs_has,FUNCTION,MACRO) defines MACRO if verbs.h declares FUNCTION.
ibverbs_has = $(shell echo 'void *p = $(1);' | $(CC) $(IBVERBS_CFLAGS) -include infiniband/verbs.h \
	-fsyntax-only -xc - 2>/dev/null && echo -D$(2))
IBVERBS_CFLAGS += $(call ibverbs_has,ibv_wr_flush,HAVE_IBV_WR_FLUSH)
IBVERBS_CFLAGS += $(call ibverbs_has,ibv_wr_atomic_write,HAVE_IBV_WR_ATOMIC_WRITE)
IBVERBS_CFLAGS += -DSWROCE_REGISTER_DRIVER='"verbs_register_driver_$(IBVERBS_ABI)"'
# The fields that a designated initializer leaves out are meant to be zero.
IBVERBS_CFLAGS += -Wno-missing-field-initializers

PROVIDER := $(BUILD)/libswroce-rdmav$(IBVERBS_ABI).so
PROVIDER_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard userspace/provider/*.cpp))
PROVIDER_DIR ?= $(IBVERBS_LIBDIR)/libibverbs
PROVIDER_CONFIG_DIR ?= $(IBVERBS_PREFIX)/etc/libibverbs.d

.PHONY: provider install-provider have-libibverbs

provider: $(PROVIDER)

have-libibverbs:
	@test -n "$(IBVERBS_ABI)" || \
		{ echo "The provider needs libibverbs-dev: run 'make packages'." >&2; exit 1; }

$(PROVIDER_OBJECTS): $(BUILD)/%.o: %.cpp $(wildcard $(IBVERBS_LIBDIR)/libibverbs.so) | have-libibverbs
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(IBVERBS_CFLAGS) -fPIC -fno-plt -fvisibility=hidden -fno-exceptions \
		-fno-rtti -c $< -o $@

# Linked as C, so that any use of the C++ run-time library fails here.
$(PROVIDER): $(PROVIDER_OBJECTS)
	$(CC) $(LDFLAGS) -shared -Wl,--no-undefined $^ $(IBVERBS_LIBS) -o $@

install-provider: $(PROVIDER)
	install -D -m 644 -t "$(DESTDIR)$(PROVIDER_DIR)" $(PROVIDER)
	install -D -m 644 -t "$(DESTDIR)$(PROVIDER_CONFIG_DIR)" userspace/provider/swroce.driver

-include $(PROVIDER_OBJECTS:.o=.d)
