// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Protection domains, and the parent and thread domains that exist only in the provider.
#pragma once

#include <infiniband/verbs.h>

#include <atomic>

namespace swroce {

struct Td {
    ibv_td ibv;
    std::atomic<unsigned> users;
};

struct Pd {
    ibv_pd ibv;
    // Of a parent domain: the protection domain that it stands for, and its thread domain if any.
    Pd* base;
    Td* td;
    // Parent domains and queues. The kernel knows of neither kind of reference.
    std::atomic<unsigned> users;
};

// A queue's hold on the domain that it was made in.
class DomainRef {
public:
    DomainRef() = default;
    DomainRef(const DomainRef&) = delete;
    DomainRef& operator=(const DomainRef&) = delete;
    ~DomainRef() {
        if (pd_) pd_->users--;
    }

    void hold(ibv_pd* pd);
    [[nodiscard]] bool single_threaded() const { return pd_ && pd_->td; }

private:
    Pd* pd_ = nullptr;
};

ibv_pd* alloc_pd(ibv_context* context);
ibv_pd* alloc_parent_domain(ibv_context* context, ibv_parent_domain_init_attr* attr);
int dealloc_pd(ibv_pd* ibv);
ibv_pd* import_pd(ibv_context* context, uint32_t handle);
void unimport_pd(ibv_pd* ibv);
ibv_td* alloc_td(ibv_context* context, ibv_td_init_attr* attr);
int dealloc_td(ibv_td* ibv);

}  // namespace swroce
