// What a kind of memory must offer to the runner and to the transports.
#pragma once

#include <algorithm>
#include <array>
#include <collbench/core/group.hpp>
#include <collbench/memory/device_clock.hpp>
#include <collbench/memory/pattern.hpp>
#include <collbench/memory/stream_recipe.hpp>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace collbench::detail {

struct memory_traits {
  std::string_view name;
  std::string_view gpu_api{};  ///< What libraries know its pointers by, as "CUDA"; empty on the host.
  bool pipelined_by_default;
  std::size_t alignment;  ///< Of buffers below a page; larger ones start on a page.
  // A pipelined sample makes enough calls to move `sample_bytes`, within the two limits.
  std::size_t sample_bytes;
  std::size_t fewest_calls;
  std::size_t most_calls;
  std::size_t slot_window;  ///< Bytes up to which those calls get buffers of their own.

  // Null for memory on the host. Through them the runner, which is compiled without CUDA, reaches the GPU.
  std::string (*gpu_address)(int local_rank) = nullptr;  ///< As 0000:3b:00.0; empty without a GPU.
  void (*select_gpu)(int local_rank) = nullptr;          ///< Makes it current, before MPI_Init.

  [[nodiscard]] constexpr bool on_gpu() const { return !gpu_api.empty(); }
};

struct memory_request {
  const group& host;  ///< The ranks on this rank's host.
  int hosts = 1;
  bool share_gpus = false;
};

/// The memory that the harness allocates, fills and checks for one kind of transport.
class memory_space {
 public:
  memory_space() = default;
  memory_space(const memory_space&) = delete;
  memory_space& operator=(const memory_space&) = delete;
  virtual ~memory_space() = default;

  /// The device behind this rank's memory; empty for the host.
  [[nodiscard]] virtual std::string device() const = 0;
  /// The same by its number and its PCI address, as nccl-tests lists it.
  [[nodiscard]] virtual std::string slot() const { return {}; }

  /// Whether several ranks use one device.
  [[nodiscard]] virtual bool shared() const = 0;
  /// The bytes this rank could hold, those it holds included.
  [[nodiscard]] virtual std::size_t capacity() const = 0;
  /// A page-aligned arena of at least `bytes` that replaces the last one; null if there is none.
  virtual std::byte* reserve(std::size_t bytes) = 0;

  /// Lets go of the arena, so that the next one gets pages of its own, under the binding of that time.
  virtual void start_afresh(bool /*huge_pages*/) {}

  /// Sets what passes refer to. Both spans stay alive until the next load.
  virtual void load(std::span<const std::byte> tables, std::span<const segment> segments) = 0;
  /// Null if all was right. Otherwise an address at most a chunk before the first wrong element, in the
  /// same segment, and from there on all that was to be checked is as the call left it.
  virtual const std::byte* run(const pass& p) = 0;
  virtual void read(std::span<std::byte> into, const std::byte* from) = 0;
  virtual void write(std::byte* to, std::span<const std::byte> from) = 0;

  /// Only memory on a GPU is given recipes, here and below.
  virtual stream_summary summarise(const stream_recipe& /*recipe*/) { return {}; }
  /// Where passes can read each of the streams, which stay alive until the next call. Empty without room.
  virtual std::vector<const std::byte*> place_streams(std::span<const stream_source> streams) = 0;
  /// As load() and run(), for buffers on real-valued inputs.
  virtual void load_streams(std::span<const stream_segment> segments) = 0;
  virtual stream_errors run_streams(const stream_pass& p) = 0;

  /// Whether the device has work under way at this moment, on any stream.
  virtual bool busy() { return false; }

  /// The error of a call to the device that nobody has looked at, such as a failed launch. It is cleared.
  virtual std::string take_error() { return {}; }

  /// Null for memory on the host.
  virtual device_clock* own_clock() { return nullptr; }

  /// Around what a profiler is to see under that name.
  virtual void push_range(const char* /*name*/) {}
  virtual void pop_range() {}

  /// A chain of `steps` arithmetic operations, done where the memory is, for a collective to hide behind.
  virtual void start_computing(std::size_t steps) = 0;
  virtual void finish_computing() = 0;
};

template <class M>
concept memory_policy =
    std::derived_from<M, memory_space> && std::constructible_from<M, const memory_request&> &&
    std::same_as<decltype(M::traits), const memory_traits>;

/// The name of a transport on that memory: "mpi" on "host", and otherwise as "mpi_cuda".
template <const std::string_view& Family, memory_policy Memory>
struct name_on {
  static constexpr std::string_view memory = Memory::traits.name;
  static constexpr auto letters = [] {
    std::array<char, Family.size() + 1 + memory.size()> joined{};
    *std::copy(Family.begin(), Family.end(), joined.begin()) = '_';
    std::copy(memory.begin(), memory.end(), joined.begin() + Family.size() + 1);
    return joined;
  }();
  static constexpr std::string_view value{letters.data(), memory == "host" ? Family.size() : letters.size()};
};

}  // namespace collbench::detail
