# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

MPI_CHECK := $(BUILD)/tests/mpi/mpi-check
GUEST_PROGRAMS += $(MPI_CHECK)

$(MPI_CHECK): tests/mpi/check.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(addprefix -isystem ,$(shell mpicc.openmpi --showme:incdirs)) \
		-DOMPI_SKIP_MPICXX $< $(LDFLAGS) $(shell mpicc.openmpi --showme:link) -o $@
