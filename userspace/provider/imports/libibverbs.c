// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The provider is linked against these names in place of libibverbs, and this code never runs.
// From the real library the linker would copy the version of each private function, and the
// provider would then load into no library with another private ABI.
void ibv_close_device(void) {}
void ibv_open_device(void) {}
void ibv_qp_to_qp_ex(void) {}
void ibv_query_port(void) {}
