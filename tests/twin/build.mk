# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The kernel's pure code as a library, with the sanitizers.

TWIN_FLAGS := -Ikernel -Itests/twin -fsanitize=address,undefined -fno-sanitize-recover=all
TWIN_LIBS := -fsanitize=address,undefined -lgtest_main -lgtest -lz -pthread
TWIN_SOURCES := $(wildcard kernel/wire/*.c kernel/transport/*.c) kernel/queue/snapshot.c \
	kernel/mem/crc.c $(CRC_LOOPS)
TWIN_OBJECTS := $(TWIN_SOURCES:%=$(BUILD)/tests/twin/%.o)

$(TWIN_OBJECTS): $(BUILD)/tests/twin/%.o: %
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -g -Wall -Werror -MMD -Iinclude/uapi $(TWIN_FLAGS) $(TWIN_COVERAGE) \
		-c $< -o $@

$(BUILD)/tests/twin/pure.a: $(TWIN_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

-include $(TWIN_OBJECTS:.o=.d)

# A second build, in a folder of its own, that counts lines.
.PHONY: coverage
coverage: packages
	@$(MAKE) -s BUILD=$(BUILD)/coverage TWIN_COVERAGE=--coverage LDFLAGS=--coverage \
		$(addprefix $(BUILD)/coverage/tests/,sim/sim-test unit/unit-test)
	@tests/twin/coverage $(BUILD)/coverage
