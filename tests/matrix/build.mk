# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

.PHONY: matrix trixie-amd64 trixie-arm64

matrix:
	@scripts/install-packages --matrix
	@tests/run --matrix $(ONLY)

# GOALS for Debian 13, by its compilers, in a build folder of their own.
GOALS := provider tool
trixie-amd64: TRIPLET := x86_64-linux-gnu
trixie-arm64: TRIPLET := aarch64-linux-gnu
trixie-amd64 trixie-arm64:
	+@scripts/trixie run make BUILD=$(BUILD)/$@ CC=$(TRIPLET)-gcc CXX=$(TRIPLET)-g++ \
		AR=$(TRIPLET)-ar PKG_CONFIG=$(TRIPLET)-pkg-config $(GOALS)

BULK_TEST := $(BUILD)/tests/matrix/bulk-test
CRC_TEST := $(BUILD)/tests/matrix/crc-test

.PHONY: matrix-programs
matrix-programs: provider tool $(BULK_TEST) $(BUILD)/tests/verbs/verbs-test \
	$(BUILD)/tests/provider/provider-test

$(BULK_TEST): tests/matrix/bulk.cpp $(BUILD)/tests/verbs/support.a
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 -g1 $(IBVERBS_CFLAGS) -Itests/verbs $(LDFLAGS) $< \
		$(BUILD)/tests/verbs/support.a $(IBVERBS_LIBS) -lgtest_main -lgtest -pthread -o $@

# The unit test of the CRC without the sanitizers, which need another layout of memory.
$(CRC_TEST): tests/unit/crc_test.cpp kernel/mem/crc.c $(CRC_LOOPS) \
		$(wildcard kernel/mem/crc*.h tests/twin/*.h tests/unit/*.h)
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Werror -Ikernel -Itests/twin -r $(filter %.c %.S,$^) -o $@.o
	$(CXX) $(CXXFLAGS) -Ikernel -Itests/twin $(LDFLAGS) $< $@.o -lgtest_main -lgtest -lz -o $@

-include $(BULK_TEST).d
