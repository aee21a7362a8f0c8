// What tells one case from another, and the one place that spells its name.
#pragma once

#include <collbench/detail/util/printable.hpp>
#include <collbench/detail/util/text.hpp>
#include <optional>

namespace collbench::detail::model {

/// Google Benchmark adds this to the name of every case.
inline constexpr std::string_view name_suffix = "/manual_time";

/// What stands in the place of the collective in the name of a workload's step.
inline constexpr std::string_view step_name = "workload";

struct case_key {
  std::string collective{};
  std::string type{};  ///< Empty if the collective carries no data.
  std::string op{};    ///< Empty if it does not reduce.
  std::string transport{};
  std::string algorithm{};
  std::string topology{};
  std::string binding{};
  std::optional<int> root{};
  std::string placement{};
  std::string mode{};
  std::string buffers{};
  std::vector<std::string> variations{};  ///< Each is NAME:VALUE, such as graph:10.
  std::size_t bytes = 0;

  bool operator==(const case_key&) const = default;

  [[nodiscard]] bool is_step() const { return collective == step_name; }

  /// The collective with its type and operator: "all_reduce f32 sum".
  [[nodiscard]] std::string subject() const { return join(subject_parts(), " "); }

  /// The parts of the name between the algorithm and the size. The topology is the first.
  [[nodiscard]] std::vector<std::string> conditions() const {
    std::vector<std::string> parts{topology, binding};
    if (root) parts.push_back(concat("root:", *root));
    parts.insert(parts.end(), {placement, mode, buffers});
    parts.insert(parts.end(), variations.begin(), variations.end());
    return without_slashes(std::move(parts));
  }

  /// What cases of one size must share to be compared.
  [[nodiscard]] std::string workload() const { return concat(subject(), ", ", join(conditions())); }

  /// The name without the size, which all cases of a sweep share.
  [[nodiscard]] std::string stem() const {
    return join({join(subject_parts(), "/"), join(without_slashes({transport, algorithm}), "/"),
                 join(conditions(), "/")},
                "/");
  }

  /// As it is registered with Google Benchmark.
  [[nodiscard]] std::string name() const { return concat(stem(), "/bytes:", bytes); }

  /// As filters and files have it.
  [[nodiscard]] std::string full_name() const { return concat(name(), name_suffix); }

  /// For a key from somebody's file: without the characters that a terminal would act on.
  [[nodiscard]] case_key on_one_line() const {
    case_key key = *this;
    for (std::string* text : {&key.collective, &key.type, &key.op, &key.transport, &key.algorithm,
                              &key.topology, &key.binding, &key.placement, &key.mode, &key.buffers})
      *text = as_one_line(*text);
    for (std::string& variation : key.variations) variation = as_one_line(variation);
    return key;
  }

 private:
  [[nodiscard]] std::vector<std::string> subject_parts() const {
    std::vector<std::string> parts{collective};
    if (!type.empty()) parts.push_back(type);
    if (!op.empty()) parts.push_back(op);
    return without_slashes(std::move(parts));
  }

  /// A slash in a user's name would start another part.
  static std::vector<std::string> without_slashes(std::vector<std::string> parts) {
    for (std::string& part : parts) std::replace(part.begin(), part.end(), '/', '|');
    return parts;
  }
};

}  // namespace collbench::detail::model
