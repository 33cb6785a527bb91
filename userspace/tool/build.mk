# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config

LIBNL := libnl-genl-3.0 libnl-route-3.0
LIBNL_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBNL) 2>/dev/null))
LIBNL_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBNL) 2>/dev/null)

TOOL := $(BUILD)/swroce
TOOL_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard userspace/tool/*.cpp))

.PHONY: tool install-tool have-libnl

tool: $(TOOL)

have-libnl:
	@test -n "$(LIBNL_LIBS)" || { echo "The tool needs pkgconf, libnl-genl-3-dev and" \
		"libnl-route-3-dev: run 'make packages'." >&2; exit 1; }

# Nothing here is hot, and this halves the time to compile it.
$(TOOL_OBJECTS): $(BUILD)/%.o: %.cpp | have-libnl
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O1 -g1 $(LIBNL_CFLAGS) -c $< -o $@

$(TOOL): $(TOOL_OBJECTS)
	$(CXX) $(LDFLAGS) $^ $(LIBNL_LIBS) -o $@

install-tool: $(TOOL)
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(TOOL)

-include $(TOOL_OBJECTS:.o=.d)
