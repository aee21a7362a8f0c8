// Registered buffers and symmetric windows. NCCL may accept either, and then take its ordinary path.
#pragma once

#include <collbench/core/transport.hpp>
#include <collbench/memory/allocator.hpp>
#include <collbench/transport/nccl/handles.hpp>
#include <memory>

namespace collbench::detail {

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 3)
using nccl_window = ncclWindow_t;
#else
using nccl_window = void*;
#endif

struct nccl_allocator {
  static constexpr std::string_view name = "ncclMemAlloc";

  explicit nccl_allocator(const group& /*ranks*/) {}

  static void* allocate([[maybe_unused]] std::size_t bytes) {
    void* data = nullptr;
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 19, 1)
    if (ncclMemAlloc(&data, bytes) != ncclSuccess) return nullptr;
#endif
    return data;
  }

  static void release([[maybe_unused]] void* data) {
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 19, 1)
    if (data != nullptr) ncclMemFree(data);
#endif
  }
};

struct nccl_registration {
  static std::string refusal(buffer_registration how) {
    return how == buffer_registration::window ? needs_nccl(27, 3, "a symmetric window")
                                              : needs_nccl(19, 1, "registering buffers");
  }

  static std::shared_ptr<void> register_buffers([[maybe_unused]] ncclComm_t comm,
                                                [[maybe_unused]] std::span<std::byte> memory,
                                                buffer_registration how) {
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 3)
    if (how == buffer_registration::window) {
      ncclWindow_t window = nullptr;
      check_nccl(ncclCommWindowRegister(comm, memory.data(), memory.size(), &window, NCCL_WIN_COLL_SYMMETRIC),
                 "ncclCommWindowRegister");
      return {window, [comm](ncclWindow_t w) {
                if (w != nullptr) ncclCommWindowDeregister(comm, w);
              }};
    }
#endif
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 19, 1)
    if (how == buffer_registration::buffers) {
      void* handle = nullptr;
      check_nccl(ncclCommRegister(comm, memory.data(), memory.size(), &handle), "ncclCommRegister");
      return {handle, [comm](void* h) {
                if (h != nullptr) ncclCommDeregister(comm, h);
              }};
    }
#endif
    throw error(refusal(how));
  }
};

}  // namespace collbench::detail
