# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

VERBS_TEST := $(BUILD)/tests/verbs/verbs-test
VERBS_TEST_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/verbs/*.cpp))
VERBS_SUPPORT_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/verbs/support/*.cpp))
FAULTS_TEST := $(BUILD)/tests/verbs/faults-test
FAULTS_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/verbs/faults/*.cpp))
GUEST_PROGRAMS += $(VERBS_TEST) $(FAULTS_TEST)

# The tests compile three times as fast this way, and their heavy loops are in support/.
$(VERBS_TEST_OBJECTS) $(FAULTS_OBJECTS): VERBS_OPTIMIZE := -O0 -g1

$(VERBS_TEST_OBJECTS) $(FAULTS_OBJECTS) $(VERBS_SUPPORT_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(VERBS_OPTIMIZE) $(IBVERBS_CFLAGS) -c $< -o $@

$(BUILD)/tests/verbs/support.a: $(VERBS_SUPPORT_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(VERBS_TEST): $(VERBS_TEST_OBJECTS) $(BUILD)/tests/verbs/support.a
	$(CXX) $(LDFLAGS) $^ $(IBVERBS_LIBS) -lgtest_main -lgtest -pthread -o $@

$(FAULTS_TEST): $(FAULTS_OBJECTS) $(addprefix $(BUILD)/tests/verbs/,fixture.o support.a)
	$(CXX) $(LDFLAGS) $^ $(IBVERBS_LIBS) -lrdmacm -lgtest_main -lgtest -pthread -o $@

-include $(VERBS_TEST_OBJECTS:.o=.d) $(FAULTS_OBJECTS:.o=.d) $(VERBS_SUPPORT_OBJECTS:.o=.d)
