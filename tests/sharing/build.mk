# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

SHARING_TEST := $(BUILD)/tests/sharing/sharing-test
SHARING_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/sharing/*.cpp))
GUEST_PROGRAMS += $(SHARING_TEST)

$(SHARING_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 -g1 -Itests/verbs $(IBVERBS_CFLAGS) -c $< -o $@

$(SHARING_TEST): $(SHARING_OBJECTS) $(BUILD)/tests/fabric/impairments.o \
		$(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/networks/support/*.cpp)) \
		$(BUILD)/tests/verbs/support.a
	$(CXX) $(LDFLAGS) $^ $(IBVERBS_LIBS) -lz -lgtest_main -lgtest -pthread -o $@

-include $(SHARING_OBJECTS:.o=.d)
