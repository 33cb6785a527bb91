# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config

TOOL_PACKAGES := libnl-genl-3.0 jansson
TOOL_INCLUDES := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(TOOL_PACKAGES) 2>/dev/null))
TOOL_LIBS := $(shell $(PKG_CONFIG) --libs $(TOOL_PACKAGES) 2>/dev/null)

TOOL := $(BUILD)/swroce
TOOL_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard userspace/tool/*.cpp userspace/tool/*/*.cpp))
TOOL_CFLAGS := -iquote userspace/tool $(TOOL_INCLUDES) $(IBVERBS_CFLAGS)

.PHONY: tool install-tool have-tool-libraries

tool: $(TOOL)

have-tool-libraries:
	@test -n "$(TOOL_LIBS)" || \
		{ echo "The tool needs pkgconf, libnl-genl-3-dev and libjansson-dev: run 'make packages'." >&2; \
		exit 1; }

$(TOOL_OBJECTS): $(BUILD)/%.o: %.cpp | have-tool-libraries have-libibverbs
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(TOOL_CFLAGS) -c $< -o $@

$(BUILD)/userspace/tool/main.o: kernel/version.h
$(BUILD)/userspace/tool/main.o: TOOL_CFLAGS += -DSWROCE_VERSION=$(VERSION)

$(TOOL): $(TOOL_OBJECTS)
	$(CXX) $(LDFLAGS) $^ $(TOOL_LIBS) $(IBVERBS_LIBS) -o $@

install-tool: $(TOOL)
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(TOOL)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man8" userspace/tool/swroce.8

-include $(TOOL_OBJECTS:.o=.d)
