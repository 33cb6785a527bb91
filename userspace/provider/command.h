// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The kernel's uverbs ioctl. Unlike write(), it still works after fork or a change of credentials.
#pragma once

#include <infiniband/verbs.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <rdma/swroce-abi.h>
#include <sys/ioctl.h>

#include <cassert>
#include <cerrno>
#include <cstddef>
#include <cstring>

#include "object.h"

// The kernel's structures and those of verbs.h name their fields alike, but type them differently.
#define SWROCE_COPY(to, from, field) ((to).field = static_cast<decltype((to).field)>((from).field))

namespace swroce {

// One call of a method, with room for N attributes. What they point to must outlive run().
template <size_t N>
class Method {
public:
    Method() = default;
    Method(uint16_t object, uint16_t method)
        : header_{.length = sizeof(Header), .object = object, .method = method} {}

    // An object's handle or a file descriptor.
    Method& handle(uint16_t id, uint64_t value) {
        add(id, 0).data = value;
        return *this;
    }

    // The object that the method makes. It must come first; see created().
    Method& create(uint16_t id) { return handle(id, 0); }
    [[nodiscard]] uint32_t created() const { return static_cast<uint32_t>(attrs_[0].data); }

    Method& constant(uint16_t id, uint64_t value) { return in(id, value); }

    template <class T>
    Method& in(uint16_t id, const T& value) {
        ib_uverbs_attr& attr = add(id, sizeof(T));

        if constexpr (sizeof(T) <= sizeof(attr.data))
            memcpy(&attr.data, &value, sizeof(T));
        else
            attr.data = address_of(&value);
        return *this;
    }

    // More than eight bytes of input.
    Method& array(uint16_t id, const void* bytes, uint16_t length) {
        add(id, length).data = address_of(bytes);
        return *this;
    }

    template <class T>
    Method& out(uint16_t id, T& value) {
        add(id, sizeof(T)).data = address_of(&value);
        return *this;
    }

    // Returns 0 or an errno, which is also left in errno.
    int run(const ibv_context* context) {
        return ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, this) ? errno : 0;
    }

private:
    // ib_uverbs_ioctl_hdr ends in a flexible array, so C++ lets nothing follow it.
    struct Header {
        uint16_t length = 0;
        uint16_t object = 0;
        uint16_t method = 0;
        uint16_t attrs = 0;
        uint64_t reserved1 = 0;
        uint32_t driver_id = SWROCE_DRIVER_ID;
        uint32_t reserved2 = 0;
    };
    static_assert(sizeof(Header) == sizeof(ib_uverbs_ioctl_hdr));
    static_assert(offsetof(Header, driver_id) == offsetof(ib_uverbs_ioctl_hdr, driver_id));

    ib_uverbs_attr& add(uint16_t id, uint16_t length) {
        assert(header_.attrs < N);
        ib_uverbs_attr& attr = attrs_[header_.attrs++];

        header_.length += sizeof(attr);
        attr.attr_id = id;
        attr.len = length;
        attr.flags = UVERBS_ATTR_F_MANDATORY;
        return attr;
    }

    Header header_;
    ib_uverbs_attr attrs_[N] = {};
};

// Runs one of the commands of <rdma/ib_user_verbs.h>. After the request may come the core's
// response, or nullptr, and then the driver's.
template <class Request, class Response = std::nullptr_t, class DriverResponse = std::nullptr_t>
int command(const ibv_context* context, uint32_t number, const Request& request,
            Response response = nullptr, DriverResponse driver_response = nullptr) {
    Method<4> method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE);

    method.constant(UVERBS_ATTR_WRITE_CMD, number).in(UVERBS_ATTR_CORE_IN, request);
    if constexpr (std::is_pointer_v<Response>) method.out(UVERBS_ATTR_CORE_OUT, *response);
    if constexpr (std::is_pointer_v<DriverResponse>)
        method.out(UVERBS_ATTR_UHW_OUT, *driver_response);
    return method.run(context);
}

}  // namespace swroce
