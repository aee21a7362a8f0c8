// All that the runner knows of schedules. <collbench/schedule.hpp> provides the rest.
#pragma once

#include <collbench/detail/registry/registry.hpp>
#include <collbench/detail/util/units.hpp>

namespace collbench::detail::registry {

inline constexpr std::size_t longest_schedule = 256_MiB;

/// For an item of --algorithm.
inline bool names_schedule(std::string_view item) { return plain_name(item).ends_with(".xml"); }

class schedule_source {
 public:
  schedule_source() = default;
  schedule_source(const schedule_source&) = delete;
  schedule_source& operator=(const schedule_source&) = delete;
  virtual ~schedule_source() = default;

  static schedule_source& get() {
    if (installed != nullptr) return *installed;
    throw usage_error(
        "this program runs no schedules: it needs <collbench/schedule.hpp> and "
        "COLLBENCH_SCHEDULES(transport)");
  }

  /// Checks the schedule, and keeps it for the other members. Throws usage_error or wrong_schedule.
  virtual void load(const std::string& path, const std::string& text) = 0;

  [[nodiscard]] virtual std::uint64_t digest(const std::string& path) const = 0;
  [[nodiscard]] virtual std::string_view collective(const std::string& path) const = 0;

  /// Null if the sweep has another collective, or a transport that runs no schedules.
  [[nodiscard]] virtual contender_ptr contender(const std::string& path, const registration& entry) const = 0;

 protected:
  static inline schedule_source* installed = nullptr;
};

}  // namespace collbench::detail::registry
