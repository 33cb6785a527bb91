// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Memory for the provider's objects, without the C++ run-time library.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <type_traits>

namespace swroce {

struct Delete {
    template <class T>
    void operator()(T* object) const {
        object->~T();
        free(object);
    }
};

template <class T>
using Owned = std::unique_ptr<T, Delete>;

// Null, with errno set, if there is no memory.
template <class T>
Owned<T> make() {
    void* memory = calloc(1, sizeof(T));
    return Owned<T>(memory ? new (memory) T() : nullptr);
}

template <class T>
void dispose(T& object) {
    Delete()(&object);
}

// Each object starts with the structure that the application holds a pointer to.
template <class T, class Public>
T& as(Public* object) {
    static_assert(std::is_standard_layout_v<T>);
    return *reinterpret_cast<T*>(object);
}

inline uint64_t address_of(const void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

// How a verb that returns a pointer fails.
inline std::nullptr_t fail(int error) {
    errno = error;
    return nullptr;
}

// How a verb that returns an errno ends: many programs read errno instead.
inline int report(int error) {
    if (error) [[unlikely]]
        errno = error;
    return error;
}

// The kernel answers EIO once the device is gone, and by then it has destroyed every object.
inline bool destroyed(int error) {
    return error == 0 || error == EIO;
}

// An event points at its object, which must therefore live until the event is acknowledged.
template <class Public>
void await_acks(Public& object, const uint32_t& acknowledged, uint32_t delivered) {
    pthread_mutex_lock(&object.mutex);
    while (acknowledged < delivered) pthread_cond_wait(&object.cond, &object.mutex);
    pthread_mutex_unlock(&object.mutex);
}

}  // namespace swroce
