# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# libFuzzer targets for the pure code. They take clang.

FUZZ := $(BUILD)/tests/fuzz
FUZZERS := $(patsubst tests/fuzz/%.cpp,$(FUZZ)/%,$(wildcard tests/fuzz/*.cpp))
FUZZ_FLAGS := -O1 -g1 -Wall -Werror -MMD -Iinclude/uapi -Ikernel -Itests/twin -Itests/sim \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_SOURCES := $(wildcard kernel/wire/*.c kernel/transport/*.c) kernel/queue/snapshot.c \
	$(addprefix tests/sim/,frame.cpp host.cpp memory.cpp node.cpp)
FUZZ_OBJECTS := $(FUZZ_SOURCES:%=$(FUZZ)/%.o)
GUEST_PROGRAMS += $(FUZZERS)

$(FUZZ)/%.c.o: %.c
	@mkdir -p $(@D)
	clang -std=gnu11 $(FUZZ_FLAGS) -c $< -o $@

$(FUZZ)/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	clang++ -std=c++20 $(FUZZ_FLAGS) -c $< -o $@

$(FUZZERS): $(FUZZ)/%: $(FUZZ)/tests/fuzz/%.cpp.o $(FUZZ_OBJECTS)
	clang++ -fsanitize=fuzzer,address,undefined $^ -lz -o $@

.PHONY: fuzz
fuzz: packages
	@$(MAKE) -s $(FUZZERS)
	@FUZZ_SECONDS=$(or $(SECONDS),600) bash tests/vm/fuzz.sh

-include $(FUZZ_OBJECTS:.o=.d) $(wildcard $(FUZZ)/tests/fuzz/*.d)
