# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

UNIT_TEST := $(BUILD)/tests/unit/unit-test
UNIT_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/unit/*.cpp))
HOST_TESTS += $(UNIT_TEST)

$(UNIT_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 -g1 $(TWIN_FLAGS) $(IBVERBS_CFLAGS) -c $< -o $@

$(UNIT_TEST): $(UNIT_OBJECTS) $(BUILD)/tests/twin/pure.a
	$(CXX) $(LDFLAGS) $^ $(TWIN_LIBS) -o $@

-include $(UNIT_OBJECTS:.o=.d)
