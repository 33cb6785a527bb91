# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

GLOO_CHECK := $(BUILD)/tests/gloo/gloo-check
GUEST_PROGRAMS += $(GLOO_CHECK)

$(GLOO_CHECK): tests/gloo/check.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $< $(LDFLAGS) -lgloo -pthread -o $@
