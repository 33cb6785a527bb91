# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

BENCH_DIR := $(BUILD)/tests/bench
BENCH := $(BENCH_DIR)/verbs-bench
BENCH_NATIVE := $(BENCH_DIR)/crc-bench $(BENCH_DIR)/fabric-bench
BENCH_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/bench/*.cpp))
GUEST_PROGRAMS += $(BENCH) $(BENCH_NATIVE) $(BENCH_DIR)/counter.so

$(BENCH_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -g1 $(IBVERBS_CFLAGS) -Itests/verbs -c $< -o $@

$(BENCH): $(BENCH_OBJECTS) $(BUILD)/tests/verbs/support.a
	$(CXX) $(LDFLAGS) $^ -lrdmacm $(IBVERBS_LIBS) -o $@

# The kernel's pure code and the simulator once more, optimised and without the sanitizers.
bench_fast = $(1:%=$(BENCH_DIR)/fast/%.o)
BENCH_PURE := $(call bench_fast,$(wildcard kernel/wire/*.c kernel/transport/*.c) \
	kernel/queue/snapshot.c kernel/mem/crc.c $(CRC_LOOPS))
BENCH_SIM := $(call bench_fast,$(patsubst %,tests/sim/%.cpp,cubic fabric frame host memory node port))
BENCH_MAINS := $(call bench_fast,tests/bench/native/crc.cpp tests/bench/native/fabric.cpp)

$(BENCH_PURE): $(call bench_fast,%): %
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -Wall -Werror -MMD -Iinclude/uapi -Ikernel -Itests/twin -c $< -o $@

$(BENCH_SIM) $(BENCH_MAINS): $(call bench_fast,%): %
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -g0 -Ikernel -Itests/twin -c $< -o $@

$(BENCH_DIR)/crc-bench: $(filter %/crc.c.o %.S.o,$(BENCH_PURE))
$(BENCH_DIR)/fabric-bench: $(BENCH_DIR)/arguments.o $(BENCH_SIM) $(BENCH_PURE)
$(BENCH_NATIVE): $(BENCH_DIR)/%-bench: $(call bench_fast,tests/bench/native/%.cpp)
	$(CXX) $(LDFLAGS) $^ -lz -o $@

$(BENCH_DIR)/counter.so: tests/bench/native/counter.cpp tests/bench/marks.h
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -g0 -shared -fPIC $(LDFLAGS) $< -o $@

bench_option = $(if $($(1)),--$(2) $($(1)))

.PHONY: bench bench-server bench-client
bench: packages
	@scripts/install-packages reports
	@tests/bench/run $(call bench_option,PARTS,parts) $(call bench_option,ROWS,rows) \
		$(call bench_option,DRIVERS,drivers) $(call bench_option,KERNEL,kernel) \
		$(call bench_option,PLOTS,plots) $(if $(KEEP),--keep) $(if $(PROFILE),--profile)

bench-server: $(BENCH)
	@$(BENCH) serve $(DEVICE:%=device=%) $(ADDRESS:%=address=%)

bench-client:
	@tests/bench/run --parts pair $(call bench_option,DEVICE,device) \
		$(call bench_option,ADDRESS,address) $(call bench_option,SERVER,server) \
		$(call bench_option,ROWS,rows)

-include $(patsubst %.o,%.d,$(BENCH_OBJECTS) $(BENCH_PURE) $(BENCH_SIM) $(BENCH_MAINS))
