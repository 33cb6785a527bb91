# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

BENCH := $(BUILD)/tests/bench/verbs-bench
BENCH_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/bench/*.cpp))
GUEST_PROGRAMS += $(BENCH)

$(BENCH_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(IBVERBS_CFLAGS) -Itests/verbs -c $< -o $@

$(BENCH): $(BENCH_OBJECTS) $(BUILD)/tests/verbs/support.a
	$(CXX) $(LDFLAGS) $^ $(IBVERBS_LIBS) -o $@

.PHONY: bench
bench: packages
	@$(MAKE) -s $(BENCH)
	@tests/bench/run $(if $(ROWS),--rows $(ROWS)) $(if $(DRIVERS),--drivers $(DRIVERS)) \
		$(if $(KERNEL),--kernel $(KERNEL))

-include $(BENCH_OBJECTS:.o=.d)
