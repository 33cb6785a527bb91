# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

FABRIC_TEST := $(BUILD)/tests/fabric/fabric-test
FABRIC_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/fabric/*.cpp))
GUEST_PROGRAMS += $(FABRIC_TEST)

$(FABRIC_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 -g1 -Itests/verbs $(IBVERBS_CFLAGS) -c $< -o $@

$(FABRIC_TEST): $(FABRIC_OBJECTS) \
		$(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/networks/support/*.cpp)) \
		$(BUILD)/tests/verbs/support.a
	$(CXX) $(LDFLAGS) $^ $(IBVERBS_LIBS) -lz -lgtest_main -lgtest -pthread -o $@

-include $(FABRIC_OBJECTS:.o=.d)
