// What a case asks of its buffers, and how many sets of them a sample gets.
#pragma once

#include <algorithm>
#include <collbench/detail/registry/input_source.hpp>
#include <collbench/detail/registry/specification.hpp>
#include <collbench/detail/util/units.hpp>
#include <collbench/memory/space.hpp>
#include <cstdint>

namespace collbench::detail::validate {

enum class buffer_use : std::uint8_t { fresh, reused, rotating };

inline constexpr std::array<std::string_view, 3> buffer_use_names{"fresh", "reused", "rotating"};

constexpr std::string_view name_of(buffer_use use) { return buffer_use_names[static_cast<std::size_t>(use)]; }

/// Larger than the last-level cache of any CPU or GPU in use, and the same for every sweep and machine.
inline constexpr std::size_t rotation_window = 256_MiB;

struct workspace_request {
  shape call{};
  int rank = 0;
  buffer_use buffers = buffer_use::fresh;
  std::size_t calls = 1;     ///< In one sample, at most.
  std::size_t together = 1;  ///< Calls that run at once, and so cannot share buffers. It divides `calls`.
  bool validate = true;
  std::size_t shift = 0;  ///< Elements by which buffers are off their alignment.
  std::uint32_t salt = 0;
  bool repeats = false;   ///< With reused buffers: keep the inputs in place too, where the calls spare them.
  std::size_t start = 0;  ///< The bytes of the arena, in whole pages, that are left to other workspaces.
  registry::input_source_ptr inputs{};
  std::uint64_t seed = 0;  ///< Of real-valued inputs.
  bool symmetric = false;  ///< Each buffer has the same offset on all ranks, and the arenas one length.
};

/// What one contender of a comparison needs beyond the buffers that all share.
struct buffer_needs {
  std::size_t scratch_count = 0;
  bool answers_in_input = false;
  double tolerance = 0;
};

/// The sets of buffers, or slots, that the calls of one sample get. It is the same on every rank.
inline std::size_t slots_per_sample(const registry::collective_spec& collective, const workspace_request& r,
                                    const memory_traits& memory) {
  if (r.buffers == buffer_use::reused && !r.call.in_place()) return r.together;
  const std::size_t footprint = collective.bytes(r.call) * (r.call.in_place() ? 1 : 2);
  const std::size_t fitting = memory.slot_window / std::max<std::size_t>(footprint, 1);
  return std::clamp(fitting / r.together * r.together, r.together, r.calls);
}

/// A sample makes no more calls that use their input up than it has slots.
inline std::size_t calls_per_sample(const registry::collective_spec& collective, const workspace_request& r,
                                    const memory_traits& memory) {
  return collective.uses_input_up(r.call) ? slots_per_sample(collective, r, memory) : r.calls;
}

}  // namespace collbench::detail::validate
