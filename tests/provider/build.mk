# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PROVIDER_TEST := $(BUILD)/tests/provider/provider-test
PROVIDER_TEST_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/provider/*.cpp))
HOST_TESTS += $(PROVIDER_TEST)

$(PROVIDER_TEST_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 $(IBVERBS_CFLAGS) -Iuserspace/provider -c $< -o $@

$(PROVIDER_TEST): $(PROVIDER_TEST_OBJECTS) $(PROVIDER_OBJECTS)
	$(CXX) $(LDFLAGS) -Wl,--wrap=ioctl,--wrap=verbs_set_ops $^ $(IBVERBS_LIBS) -lgtest_main -lgtest -pthread -o $@

# A few of the verbs tests, linked otherwise than verbs-test is.
FEW_VERBS_TESTS := $(addprefix $(BUILD)/tests/verbs/,wr_calls.o fixture.o support.a)
STATIC_TEST := $(BUILD)/tests/provider/static-test
STATIC_TEST_LIBS := -Wl,-Bstatic $(IBVERBS_LIBS) -Wl,-Bdynamic -lnl-route-3 -lnl-3 \
	-lgtest_main -lgtest -pthread
GUEST_PROGRAMS += $(STATIC_TEST)

$(STATIC_TEST): $(STATIC_PROVIDER) $(FEW_VERBS_TESTS)
	$(CXX) $(LDFLAGS) $^ $(STATIC_TEST_LIBS) -o $@

$(BUILD)/tests/provider/wr-calls-test: $(FEW_VERBS_TESTS)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) $^ $(IBVERBS_LIBS) -lgtest_main -lgtest -pthread -o $@

-include $(PROVIDER_TEST_OBJECTS:.o=.d)
