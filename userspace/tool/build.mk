# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config

LIBNL := libnl-genl-3.0
LIBNL_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBNL) 2>/dev/null))
LIBNL_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBNL) 2>/dev/null)

TOOL := $(BUILD)/swroce
TOOL_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard userspace/tool/*.cpp userspace/tool/*/*.cpp))
TOOL_CFLAGS := -iquote userspace/tool $(LIBNL_CFLAGS) $(IBVERBS_CFLAGS)

.PHONY: tool install-tool have-libnl

tool: $(TOOL)

have-libnl:
	@test -n "$(LIBNL_LIBS)" || \
		{ echo "The tool needs pkgconf and libnl-genl-3-dev: run 'make packages'." >&2; exit 1; }

# Nothing here is hot, and optimising would double the time to compile it.
$(TOOL_OBJECTS): $(BUILD)/%.o: %.cpp | have-libnl have-libibverbs
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 -g1 $(TOOL_CFLAGS) -c $< -o $@

$(BUILD)/userspace/tool/main.o: Makefile
$(BUILD)/userspace/tool/main.o: TOOL_CFLAGS += -DSWROCE_VERSION=$(VERSION)

$(TOOL): $(TOOL_OBJECTS)
	$(CXX) $(LDFLAGS) $^ $(LIBNL_LIBS) $(IBVERBS_LIBS) -o $@

install-tool: $(TOOL)
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(TOOL)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man8" userspace/tool/swroce.8

-include $(TOOL_OBJECTS:.o=.d)
