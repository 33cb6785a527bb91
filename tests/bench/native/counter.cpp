// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A plugin for QEMU 7.2 that counts a guest's instructions by address. Between each two marks of
// marks.h, it adds a line of addresses and counts to the file that its argument `out` names.
#include <cstdint>
#include <cstring>
#include <fstream>
#include <map>

#include "../marks.h"

// Debian ships no header for these.
extern "C" {
struct Block;
struct Instruction;

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t, Block*));
size_t qemu_plugin_tb_n_insns(const Block* block);
uint64_t qemu_plugin_tb_vaddr(const Block* block);
Instruction* qemu_plugin_tb_get_insn(const Block* block, size_t index);
const void* qemu_plugin_insn_data(const Instruction* instruction);
size_t qemu_plugin_insn_size(const Instruction* instruction);
void qemu_plugin_register_vcpu_tb_exec_inline(Block* block, int add, uint64_t* to, uint64_t value);
void qemu_plugin_register_vcpu_insn_exec_cb(Instruction* instruction, void (*run)(unsigned, void*),
                                            int flags, void* data);

int qemu_plugin_version = 1;
int qemu_plugin_install(uint64_t id, const void* info, int count, char** arguments);
}

namespace {

std::map<uint64_t, uint64_t> counts;
std::ofstream out;
bool counting = false;

void on_mark(unsigned, void*) {
    for (auto& [address, count] : counts) {
        if (counting && count) out << address << ' ' << count << ' ';
        count = 0;
    }
    if (counting) out << std::endl;
    counting = !counting;
}

// A block ends at any jump or call, and so lies within one function.
void on_translation(uint64_t, Block* block) {
    const size_t length = qemu_plugin_tb_n_insns(block);

    qemu_plugin_register_vcpu_tb_exec_inline(block, 0, &counts[qemu_plugin_tb_vaddr(block)],
                                             length);
    for (size_t i = 0; i < length; i++) {
        Instruction* instruction = qemu_plugin_tb_get_insn(block, i);

        if (qemu_plugin_insn_size(instruction) == sizeof(kMark) &&
            !memcmp(qemu_plugin_insn_data(instruction), &kMark, sizeof(kMark)))
            qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_mark, 0, nullptr);
    }
}

}  // namespace

int qemu_plugin_install(uint64_t id, const void*, int count, char** arguments) {
    if (count == 1 && !strncmp(arguments[0], "out=", 4)) out.open(arguments[0] + 4);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return out.is_open() ? 0 : -1;
}
