# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

SIM_TEST := $(BUILD)/tests/sim/sim-test
SIM_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/sim/*.cpp))
HOST_TESTS += $(SIM_TEST)

# GoogleTest's macros are slow to optimise, and the heavy loops are in the other files.
$(SIM_OBJECTS): SIM_OPTIMIZE := -O1 -g1
$(filter %_test.o,$(SIM_OBJECTS)): SIM_OPTIMIZE := -O0 -g1

$(SIM_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(SIM_OPTIMIZE) $(TWIN_FLAGS) -c $< -o $@

$(SIM_TEST): $(SIM_OBJECTS) $(BUILD)/tests/twin/pure.a
	$(CXX) $(LDFLAGS) $^ $(TWIN_LIBS) -o $@

-include $(SIM_OBJECTS:.o=.d)
