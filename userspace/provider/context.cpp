// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "context.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <iterator>

#include "command.h"
#include "libibverbs.h"
#include "object.h"
#include "operations.h"

namespace swroce {
namespace {

// Without sysfs this cannot tell, and leaves the refusal to the kernel.
bool abi_matches(const ibv_device& device) {
    char path[sizeof(device.dev_path) + sizeof("/abi_version")];
    char text[16] = {};

    (void)snprintf(path, sizeof(path), "%s/abi_version", device.dev_path);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return true;
    const ssize_t length = read(fd, text, sizeof(text) - 1);
    close(fd);

    // Not strtoul(), for which a new glibc's headers choose a symbol that an old one lacks.
    unsigned long version = 0;
    std::from_chars(std::begin(text), std::end(text), version);
    if (length <= 0 || version == SWROCE_ABI_VERSION) return true;
    (void)fprintf(stderr,
                  "swroce: %s: the module has ABI version %lu and the provider %d; "
                  "install both from one release\n",
                  device.name, version, SWROCE_ABI_VERSION);
    return false;
}

int create_in_kernel(ibv_context& context) {
    const swroce_alloc_context_cmd request = {.abi_version = SWROCE_ABI_VERSION};

    return Method<2>(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT)
        .out(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, context.num_comp_vectors)
        .in(UVERBS_ATTR_UHW_IN, request)
        .run(&context);
}

int find_in_kernel(ibv_context& context) {
    return Method<1>(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT)
        .out(UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS, context.num_comp_vectors)
        .run(&context);
}

// Leaves async_fd at -1: the library opens it next, before any object can exist.
void* new_context(ibv_device* device, int fd, int (*attach)(ibv_context&)) {
    const Operations* operations = abi_matches(*device) ? bound_operations() : nullptr;
    if (!operations) {
        close(fd);
        return fail(EPROTONOSUPPORT);
    }

    void* allocation = lib::new_context(device, fd, operations->context_offset + sizeof(Context), 0,
                                        SWROCE_DRIVER_ID);
    if (!allocation) return nullptr;

    auto& context = as<Context>(static_cast<std::byte*>(allocation) + operations->context_offset);
    context.allocation = allocation;
    new (&context.arenas) Arenas(fd);
    if (const int error = attach(context.ibv)) {
        free_context(&context.ibv);
        return fail(error);
    }
    lib::set_operations(allocation, operations->table);
    return allocation;
}

}  // namespace

void* open_context(ibv_device* device, int fd, void* /*unused*/) {
    return new_context(device, fd, create_in_kernel);
}

void* import_context(ibv_device* device, int fd) {
    return new_context(device, fd, find_in_kernel);
}

void free_context(ibv_context* ibv) {
    auto& context = as<Context>(ibv);

    context.arenas.~Arenas();
    lib::finish_context(context.allocation);
    free(context.allocation);
}

}  // namespace swroce
