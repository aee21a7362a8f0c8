// Buffers in host memory, filled and checked by the CPU.
#pragma once

#include <collbench/detail/util/language.hpp>
#ifdef COLLBENCH_HAS_CXX20

#include <sys/mman.h>

#include <collbench/detail/util/units.hpp>
#include <collbench/memory/host_free.hpp>
#include <collbench/memory/host_pages.hpp>
#include <collbench/memory/host_reduce.hpp>
#include <collbench/memory/host_stream.hpp>
#include <collbench/memory/space.hpp>
#include <cstring>

namespace collbench {

/// Ordinary pages, as an application gets them from malloc.
class host_memory final : public detail::memory_space {
 public:
  static constexpr detail::memory_traits traits{.name = "host",
                                                .pipelined_by_default = false,
                                                .alignment = 64,
                                                .sample_bytes = 256_KiB,
                                                .fewest_calls = 4,
                                                .most_calls = 256,
                                                .slot_window = 8_MiB};

  /// Where a transport's copies and reductions wait their turn. On the host they are done at once.
  struct work_queue {
    static void finish() {}
  };

  explicit host_memory(const detail::memory_request& request)
      : share_(detail::free_host_memory() / static_cast<std::size_t>(request.host.size())) {}
  ~host_memory() override { release(); }

  [[nodiscard]] std::string device() const override { return {}; }
  [[nodiscard]] bool shared() const override { return false; }
  /// A third is left for the library's temporaries: Open MPI allocates a whole vector in some reductions.
  [[nodiscard]] std::size_t capacity() const override { return share_ / 3 * 2; }

  std::byte* reserve(std::size_t bytes) override {
    // The slack is never touched. It lets an overrun end in a guard zone's message and not in a crash.
    const std::size_t wanted = detail::round_up(bytes + 1_MiB, 64_KiB);
    if (wanted > mapped_ && huge_) return reserve_huge(wanted);
    if (wanted > mapped_) {
      // Growing in place keeps the pages, whose first touch costs more than a call.
      void* grown = arena_ == nullptr
                        ? mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                        : mremap(arena_, mapped_, wanted, MREMAP_MAYMOVE);
      if (grown == MAP_FAILED) return nullptr;
      arena_ = static_cast<std::byte*>(grown);
      mapped_ = wanted;
    }
    return arena_;
  }

  void start_afresh(bool huge_pages) override {
    release();
    huge_ = huge_pages;
  }

  void load(std::span<const std::byte> tables, std::span<const detail::segment> segments) override {
    tables_ = tables.data();
    segments_ = segments;
  }

  const std::byte* run(const detail::pass& p) override {
    for (std::size_t slot = 0; slot < p.slots; ++slot) {
      for (const detail::segment& s : segments_.subspan(p.first_segment, p.segments)) {
        if (const std::byte* wrong = visit(p, p.part == detail::stretch::whole ? s : cut(s, p.part), slot))
          return wrong;
      }
    }
    return nullptr;
  }

  void read(std::span<std::byte> into, const std::byte* from) override {
    std::memcpy(into.data(), from, into.size());
  }

  void write(std::byte* to, std::span<const std::byte> from) override {
    std::memcpy(to, from.data(), from.size());
  }

  std::vector<const std::byte*> place_streams(std::span<const detail::stream_source> streams) override {
    std::vector<const std::byte*> places(streams.size());
    for (std::size_t i = 0; i < streams.size(); ++i) places[i] = streams[i].stored.data();
    return places;
  }

  void load_streams(std::span<const detail::stream_segment> segments) override {
    stream_segments_ = segments;
  }

  detail::stream_errors run_streams(const detail::stream_pass& p) override {
    return detail::run_on_host(p, stream_segments_);
  }

  void start_computing(std::size_t steps) override {
    for (std::uint64_t value = 1; steps != 0; --steps) {
      value *= value;
      asm volatile("" : "+r"(value));
    }
  }

  void finish_computing() override {}

  static bool reduces(datatype type) { return !is_narrow_float(type); }
  static void copy(void* to, const void* from, std::size_t bytes) { std::memmove(to, from, bytes); }

  template <element T, reduction_operator Op>
  static void reduce(datatype type, reduction op, void* out, const void* a, const void* b,
                     std::size_t count) {
    detail::reduce_on_host<T, Op>(type, op, out, a, b, count);
  }

 private:
  void release() {
    if (arena_ != nullptr) munmap(arena_, mapped_);
    arena_ = nullptr;
    mapped_ = 0;
  }

  /// Reserved huge pages if there are enough, and otherwise transparent ones.
  std::byte* reserve_huge(std::size_t bytes) {
    release();
    const std::size_t page = detail::huge_page_bytes();
    const std::size_t wanted = detail::round_up(bytes, page);
    constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
    void* start = mmap(nullptr, wanted, PROT_READ | PROT_WRITE, anonymous | MAP_HUGETLB, -1, 0);
    if (start == MAP_FAILED) {
      auto* loose =
          static_cast<std::byte*>(mmap(nullptr, wanted + page, PROT_READ | PROT_WRITE, anonymous, -1, 0));
      if (loose == MAP_FAILED) return nullptr;
      const std::size_t before = page - reinterpret_cast<std::uintptr_t>(loose) % page;
      start = loose + before;
      munmap(loose, before);
      if (before != page) munmap(loose + before + wanted, page - before);
      madvise(start, wanted, MADV_HUGEPAGE);
    }
    mapped_ = wanted;
    return arena_ = static_cast<std::byte*>(start);
  }

  // Each stretch is rewritten while the check still has it in the first-level cache. The C library's
  // routines are vectorised for this CPU even in a debug build.
  [[nodiscard]] const std::byte* visit(const detail::pass& p, const detail::segment& s,
                                       std::size_t slot) const {
    const bool checks = p.checks(s);
    const bool writes = p.writes(s);
    if (!checks && !writes) return nullptr;
    std::byte* data = p.base + slot * p.stride + s.offset;
    const auto salt = static_cast<std::uint32_t>(slot);
    constexpr std::size_t step = 512;
    for (std::size_t at = 0, bytes = 0; at < s.bytes; at += bytes) {
      bytes = std::min(s.bytes - at, step);
      // Hardware prefetchers stop at each page. Asking ahead, a little at a time, halves a large pass.
      for (std::size_t ahead = at + 8_KiB; ahead < std::min(at + 8_KiB + step, s.bytes); ahead += 64)
        __builtin_prefetch(data + ahead, 1);
      for (const std::size_t from : {s.before.from, s.after.from}) {
        const std::size_t rest_of_chunk = detail::chunk_bytes - (from + at) % detail::chunk_bytes;
        bytes = std::min(bytes, rest_of_chunk);
      }
      if (checks &&
          std::memcmp(data + at, tables_ + table_offset(s.after, p.check_salt + salt, at), bytes) != 0) {
        return data + at;
      }
      if (writes) std::memcpy(data + at, tables_ + table_offset(s.before, p.write_salt + salt, at), bytes);
    }
    return nullptr;
  }

  std::size_t share_;
  std::byte* arena_ = nullptr;
  std::size_t mapped_ = 0;
  bool huge_ = false;
  const std::byte* tables_ = nullptr;
  std::span<const detail::segment> segments_;
  std::span<const detail::stream_segment> stream_segments_;
};

}  // namespace collbench

#endif  // COLLBENCH_HAS_CXX20
