// The transport over NCCL.
#pragma once

#include <collbench/detail/util/language.hpp>
#ifdef COLLBENCH_HAS_CXX20

#include <unistd.h>

#include <collbench/collective/all.hpp>
#include <collbench/core/transport.hpp>
#include <collbench/detail/util/environment.hpp>
#include <collbench/detail/util/spin.hpp>
#include <collbench/memory/cuda.hpp>
#include <collbench/transport/nccl/handles.hpp>
#include <collbench/transport/nccl/listener.hpp>
#include <collbench/transport/nccl/registration.hpp>
#include <collbench/transport/nccl/signatures.hpp>
#include <collbench/transport/nccl/tuning.hpp>
#include <utility>

namespace collbench {

/// NCCL on CUDA memory: one GPU for each rank, and a stream of its own.
class nccl {
 public:
  static constexpr std::string_view name = "nccl";
  using memory = cuda_memory;
  using tuning = detail::nccl_tuning;
  using signatures = detail::nccl_signatures;
  using registered_buffers_from = detail::nccl_allocator;

  struct handles {
    ncclComm_t comm;
    cudaStream_t stream;
    /// Holds all of a call's buffers under -R 2. It is null otherwise, and where NCCL has made no window.
    detail::nccl_window window = nullptr;
    const std::byte* window_start = nullptr;

    /// Where in the window a buffer lies, as NCCL's device API takes it.
    [[nodiscard]] std::size_t offset_of(const void* buffer) const {
      return static_cast<std::size_t>(static_cast<const std::byte*>(buffer) - window_start);
    }

    /// A structured binding gets the communicator and the stream.
    template <std::size_t Index>
    [[nodiscard]] auto get() const {
      return std::get<Index>(std::pair(comm, stream));
    }
  };

  nccl(const group& ranks, memory& space) : rank_(ranks.rank()), size_(ranks.size()) {
    connect(ranks, space);
  }

  nccl(const group& ranks, memory& space, const vendor_choice& choice)
      : rank_(ranks.rank()), size_(ranks.size()) {
    const tuning::forced while_connecting(choice);
    connect(ranks, space);
  }

  nccl(const nccl&) = delete;
  nccl& operator=(const nccl&) = delete;
  ~nccl() { ncclCommDestroy(comm_); }

  static std::string version() {
    const int code = detail::nccl_version();
    return detail::concat("NCCL ", code / 10000, ".", code / 100 % 100, ".", code % 100, ", CUDA ",
                          CUDART_VERSION / 1000, ".", CUDART_VERSION / 10 % 100);
  }

  [[nodiscard]] handles backend() const { return {comm_, stream(), window_, window_start_}; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  template <collective C>
  static std::string refuses(C /*collective*/, const case_request& r) {
    std::string reason = r.native() ? native_refusal(r.call, detail::is_a<C, all_to_all>) : "";
    if (reason.empty() && r.forced) reason = tuning::refusal(r.call);
    if (reason.empty() && r.registration != buffer_registration::none)
      reason = detail::nccl_registration::refusal(r.registration);
    if (reason.empty() && r.forced && r.registration == buffer_registration::window)
      reason = "in a window, NCCL may take a symmetric kernel whatever algorithm or protocol is forced";
    return reason;
  }

  template <collective C>
  std::string declines(C /*collective*/, const case_request& r) {
    if (r.native() && r.call.op != reduction::none && detail::is_8_bit_float(r.call.type) &&
        compute_capability_ < 90)
      return "NCCL reduces 8-bit floats only from compute capability 9.0 on";
    if (r.native() && r.call.op == reduction::avg && detail::is_8_bit_float(r.call.type) && r.call.ranks == 1)
      return "NCCL does not average 8-bit floats on one rank";
    if constexpr (requires(const call<C>& a) { this->native(a); }) {
      if (r.forced) return try_forced<C>(*r.forced, r.call);
    }
    return {};
  }

  std::shared_ptr<void> register_buffers(std::span<std::byte> buffers, buffer_registration how) {
    std::shared_ptr<void> handle = detail::nccl_registration::register_buffers(comm_, buffers, how);
    if (how != buffer_registration::window) return handle;
    window_ = static_cast<detail::nccl_window>(handle.get());
    window_start_ = buffers.data();
    return {window_, [this, handle](void* /*window*/) { window_ = nullptr; }};
  }

  [[nodiscard]] detail::cuda_graph capture(const std::function<void()>& calls) const {
    return stream_.capture(calls);
  }

  static std::vector<std::string> choices_during(const std::function<void()>& calls) {
    return detail::nccl_listener::choices_during(calls);
  }

  /// An error inside ends the process, so the group is not left open for any later call.
  template <std::invocable F>
  static void grouped(const F& calls) {
    detail::check_nccl(ncclGroupStart(), "ncclGroupStart");
    calls();
    detail::check_nccl(ncclGroupEnd(), "ncclGroupEnd");
  }

  /// Polls, because a blocking wait would never learn of a failed peer.
  void wait() {
    detail::spin_until([this] {
      const cudaError_t state = cudaStreamQuery(stream());
      if (state == cudaSuccess) return true;
      if (state != cudaErrorNotReady) detail::check_cuda(state, "the collective's stream");
      ncclResult_t background = ncclSuccess;
      detail::check_nccl(ncclCommGetAsyncError(comm_, &background), "ncclCommGetAsyncError");
      detail::check_nccl(background, "NCCL's background work");
      return false;
    });
  }

  void exchange(std::span<const transfer> step) {
    grouped([&] {
      for (const transfer& t : step)
        t.sends ? send(t.data, t.bytes, t.peer) : receive(t.data, t.bytes, t.peer);
    });
  }

  template <element T, reduction_operator Op>
  void native(const call<all_reduce<T, Op>>& a) {
    detail::check_nccl(
        ncclAllReduce(a.in.data(), a.out.data(), a.count, type(a), to_nccl(a.op), comm_, stream()),
        "ncclAllReduce");
  }

  template <element T>
  void native(const call<all_gather<T>>& a) {
    detail::check_nccl(ncclAllGather(a.in.data(), a.out.data(), a.count, type(a), comm_, stream()),
                       "ncclAllGather");
  }

  template <element T, reduction_operator Op>
  void native(const call<reduce_scatter<T, Op>>& a) {
    detail::check_nccl(
        ncclReduceScatter(a.in.data(), a.out.data(), a.count, type(a), to_nccl(a.op), comm_, stream()),
        "ncclReduceScatter");
  }

  template <element T>
  void native(const call<broadcast<T>>& a) {
    detail::check_nccl(ncclBroadcast(a.in.data(), a.out.data(), a.count, type(a), a.root, comm_, stream()),
                       "ncclBroadcast");
  }

  template <element T, reduction_operator Op>
  void native(const call<reduce<T, Op>>& a) {
    detail::check_nccl(
        ncclReduce(a.in.data(), a.out.data(), a.count, type(a), to_nccl(a.op), a.root, comm_, stream()),
        "ncclReduce");
  }

  template <element T>
  void native(const call<all_to_all<T>>& a) {
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 3)
    if (has_block_collectives_) {
      detail::check_nccl(ncclAlltoAll(a.in.data(), a.out.data(), a.count, type(a), comm_, stream()),
                         "ncclAlltoAll");
      return;
    }
#endif
    grouped([&] {
      for (int peer = 0; peer < size_; ++peer) {
        send(a.in.chunk(peer, size_), peer);
        receive(a.out.chunk(peer, size_), peer);
      }
    });
  }

  template <element T>
  void native(const call<gather<T>>& a) {
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 3)
    if (has_block_collectives_) {
      detail::check_nccl(ncclGather(a.in.data(), a.out.data(), a.count, type(a), a.root, comm_, stream()),
                         "ncclGather");
      return;
    }
#endif
    grouped([&] {
      send(a.in, a.root);
      for (int peer = 0; rank_ == a.root && peer < size_; ++peer) receive(a.out.chunk(peer, size_), peer);
    });
  }

  template <element T>
  void native(const call<scatter<T>>& a) {
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 3)
    if (has_block_collectives_) {
      detail::check_nccl(ncclScatter(a.in.data(), a.out.data(), a.count, type(a), a.root, comm_, stream()),
                         "ncclScatter");
      return;
    }
#endif
    grouped([&] {
      for (int peer = 0; rank_ == a.root && peer < size_; ++peer) send(a.in.chunk(peer, size_), peer);
      receive(a.out, a.root);
    });
  }

  template <element T>
  void native(const call<all_to_all_v<T>>& a) {
    grouped([&] {
      for (int peer = 0; peer < size_; ++peer) {
        if (const auto block = a.blocks->in.block(a.in, peer); !block.empty()) send(block, peer);
        if (const auto block = a.blocks->out.block(a.out, peer); !block.empty()) receive(block, peer);
      }
    });
  }

  template <element T>
  void native(const call<send_recv<T>>& a) {
    grouped([&] {
      send(a.in, (rank_ + 1) % size_);
      receive(a.out, (rank_ + size_ - 1) % size_);
    });
  }

  template <element T>
  void native(const call<ping_pong<T>>& a) {
    if (rank_ == 0) send(a.in, 1);
    if (rank_ < 2) receive(a.out, 1 - rank_);
    if (rank_ == 1) send(a.out, 0);
  }

 private:
  static std::string native_refusal(const shape& s, bool is_all_to_all) {
    if (is_all_to_all && s.in_place()) return "NCCL has no all_to_all in place";
    return detail::nccl_lacks(s);
  }

  /// Why the vendor's algorithm cannot run here. Only a call tells: NCCL fails it on every rank while
  /// planning, and blames the usage if the variables are still set.
  template <collective C>
  std::string try_forced(const vendor_choice& choice, const shape& s) {
    const tuning::forced while_calling(choice);
    detail::device_buffer buffer;
    constexpr std::size_t count = 16;
    const std::size_t bytes = count * static_cast<std::size_t>(size_) * s.width();
    buffer.grow(2 * bytes);
    detail::check_nccl(ncclGroupStart(), "ncclGroupStart");
    native(call<C>{.in = {buffer.data(), count, s.type},
                   .out = {buffer.data() + bytes, count, s.type},
                   .count = count,
                   .root = s.root,
                   .op = s.op});
    const ncclResult_t result = ncclGroupEnd();
    if (result == ncclInvalidUsage)
      return "NCCL does not offer it for these GPUs, this network and this type";
    detail::check_nccl(result, "ncclGroupEnd");
    wait();
    return {};
  }

  void connect(const group& ranks, const memory& space) {
    // Otherwise calls return before their kernels are on the stream, and wait() would see it idle.
    if (detail::environment("NCCL_COMM_BLOCKING") == "0")
      throw usage_error("NCCL_COMM_BLOCKING=0 cannot be timed; unset it");
    if (space.shared()) pose_as_separate_host(space);
    compute_capability_ = space.compute_capability();
    detail::nccl_listener::offer();
    ncclUniqueId id{};
    if (rank_ == 0) detail::check_nccl(ncclGetUniqueId(&id), "ncclGetUniqueId");
    detail::check_nccl(ncclCommInitRank(&comm_, size_, ranks.broadcast(id), rank_), "ncclCommInitRank");
  }

  /// NCCL refuses two ranks on one GPU of one host. As separate hosts they talk through sockets.
  static void pose_as_separate_host(const memory& space) {
    setenv("NCCL_HOSTID", detail::concat(space.device(), " ", getpid()).c_str(), 0);
    if (space.one_host()) {
      setenv("NCCL_SOCKET_IFNAME", "lo", 0);
      setenv("NCCL_IB_DISABLE", "1", 0);
    }
  }

  void send(const void* data, std::size_t bytes, int peer) {
    detail::check_nccl(ncclSend(data, bytes, ncclUint8, peer, comm_, stream()), "ncclSend");
  }
  void receive(void* data, std::size_t bytes, int peer) {
    detail::check_nccl(ncclRecv(data, bytes, ncclUint8, peer, comm_, stream()), "ncclRecv");
  }

  template <class T>
  void send(view<T> part, int peer) {
    send(part.data(), part.bytes(), peer);
  }
  template <element T>
  void receive(view<T> part, int peer) {
    receive(part.data(), part.bytes(), peer);
  }

  template <collective C>
  static ncclDataType_t type(const call<C>& a) {
    return to_nccl(a.out.type(), a.op);
  }

  int rank_;
  int size_;
  int compute_capability_ = 0;
  bool has_block_collectives_ = detail::needs_nccl(28, 3, "all_to_all, gather and scatter").empty();
  detail::cuda_stream stream_;
  ncclComm_t comm_ = nullptr;
  detail::nccl_window window_ = nullptr;
  const std::byte* window_start_ = nullptr;
};

}  // namespace collbench

template <>
struct std::tuple_size<collbench::nccl::handles> : std::integral_constant<std::size_t, 2> {};

template <std::size_t Index>
struct std::tuple_element<Index, collbench::nccl::handles>
    : std::tuple_element<Index, std::pair<ncclComm_t, cudaStream_t>> {};

#endif  // COLLBENCH_HAS_CXX20
