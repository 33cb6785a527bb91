# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# With these, a plain mpirun starts a rank on each node, and the ranks talk by RDMA.
# OMPI_ is for Open MPI, PRTE_ for its launcher from version 5, and HYDRA_ for MPICH.

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_orte_default_hostfile=/run/vm/hostfile
export PRTE_MCA_prte_default_hostfile=/run/vm/hostfile
export HYDRA_HOST_FILE=/run/vm/hosts

# The nodes share the guest's CPUs, and each would bind its rank to the first.
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1

# Debian's Open MPI leaves UCX out, any other admits only one vendor's devices to it, and both then
# quietly use TCP. So might UCX itself.
export OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any UCX_TLS=^tcp
