# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PROVIDER_TEST := $(BUILD)/tests/provider/provider-test
PROVIDER_TEST_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/provider/*.cpp))
HOST_TESTS += $(PROVIDER_TEST)

$(PROVIDER_TEST_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 $(IBVERBS_CFLAGS) -Iuserspace/provider -c $< -o $@

$(PROVIDER_TEST): $(PROVIDER_TEST_OBJECTS) $(PROVIDER_OBJECTS)
	$(CXX) $(LDFLAGS) -Wl,--wrap=ioctl,--wrap=verbs_set_ops $^ $(IBVERBS_LIBS) -lgtest_main -lgtest -pthread -o $@

-include $(PROVIDER_TEST_OBJECTS:.o=.d)
