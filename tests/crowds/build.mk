# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Millions of packets, so this takes the benchmark's build of the simulator, with no sanitizers.

CROWDS_TEST := $(BUILD)/tests/crowds/crowds-test
CROWDS_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/crowds/*.cpp))
GUEST_PROGRAMS += $(CROWDS_TEST)

$(CROWDS_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 -g1 -Ikernel -Itests/twin -c $< -o $@

$(CROWDS_TEST): $(CROWDS_OBJECTS) $(BENCH_SIM) $(BENCH_PURE)
	$(CXX) $(LDFLAGS) $^ -lz -lgtest_main -lgtest -pthread -o $@

-include $(CROWDS_OBJECTS:.o=.d)
