# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

DIAGNOSIS_TEST := $(BUILD)/tests/diagnosis/diagnosis-test
DIAGNOSIS_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/diagnosis/*.cpp))
GUEST_PROGRAMS += $(DIAGNOSIS_TEST)

$(DIAGNOSIS_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 -g1 $(IBVERBS_CFLAGS) -c $< -o $@

$(DIAGNOSIS_TEST): $(DIAGNOSIS_OBJECTS) $(addprefix $(BUILD)/tests/verbs/,fixture.o support.a)
	$(CXX) $(LDFLAGS) $^ $(IBVERBS_LIBS) -lgtest_main -lgtest -pthread -o $@

-include $(DIAGNOSIS_OBJECTS:.o=.d)
