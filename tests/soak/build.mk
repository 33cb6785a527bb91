# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The runs that take half an hour. make test-long has a few minutes of each.

SOAK_TEST := $(BUILD)/tests/soak/soak-test
SOAK_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/soak/*.cpp))
GUEST_PROGRAMS += $(SOAK_TEST)

$(filter-out %/traffic.o,$(SOAK_OBJECTS)): SOAK_OPTIMIZE := -O0 -g1

$(SOAK_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(SOAK_OPTIMIZE) -Itests/verbs $(IBVERBS_CFLAGS) -c $< -o $@

$(SOAK_TEST): $(SOAK_OBJECTS) $(BUILD)/tests/verbs/support.a
	$(CXX) $(LDFLAGS) $^ $(IBVERBS_LIBS) -lrdmacm -lgtest_main -lgtest -pthread -o $@

.PHONY: soak churn
soak: MINUTES ?= 30
soak: packages
	@$(MAKE) -s $(SOAK_TEST)
	@scripts/vm --kernel debug --bare --memory 2G --timeout $$(($(MINUTES) * 60 + 1200)) \
		--env MINUTES=$(MINUTES) --env SEED=$(SEED) -- bash tests/vm/soak.sh

churn: CYCLES ?= 20000
churn: packages
	@$(MAKE) -s $(SOAK_TEST)
	@scripts/vm --kernel debug --memory 2G --timeout $$(($(CYCLES) / 2 + 1200)) \
		--env CYCLES=$(CYCLES) --env SEED=$(SEED) -- bash tests/vm/churn.sh
	@scripts/vm --kernel 6.12 --timeout 1200 -- bash tests/vm/churn-nvme.sh

-include $(SOAK_OBJECTS:.o=.d)
