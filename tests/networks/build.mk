# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

NETWORKS_TEST := $(BUILD)/tests/networks/networks-test
NETWORKS_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,\
	$(wildcard tests/networks/*.cpp tests/networks/support/*.cpp))
GUEST_PROGRAMS += $(NETWORKS_TEST)

$(NETWORKS_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 -g1 -Itests/verbs $(IBVERBS_CFLAGS) -c $< -o $@

$(NETWORKS_TEST): $(NETWORKS_OBJECTS) $(BUILD)/tests/verbs/support.a
	$(CXX) $(LDFLAGS) $^ $(IBVERBS_LIBS) -lrdmacm -lgtest_main -lgtest -pthread -o $@

-include $(NETWORKS_OBJECTS:.o=.d)
