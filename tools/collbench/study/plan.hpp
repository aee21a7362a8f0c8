// A study's plan: the axes, and the configurations and launches that follow from them.
#pragma once

#include <collbench/detail/app/launches/repeated_command.hpp>
#include <collbench/detail/util/values.hpp>

namespace collbench::detail {

/// In place of a value: leave the setting out.
inline constexpr std::string_view unset = "unset";

struct axis {
  std::string kind;  ///< ranks, program, map_by, bind_to, preload, env or mca.
  std::string name;  ///< The kind again, but for env and mca.
  std::vector<std::string> values;

  /// The variable by which it reaches the ranks; empty if the launcher acts on it.
  [[nodiscard]] std::string variable() const {
    return kind == "env" ? name : kind == "mca" ? "OMPI_MCA_" + name : kind == "preload" ? "LD_PRELOAD" : "";
  }

  /// A secret, a value with one in it, or what stands in for those.
  [[nodiscard]] bool is_secret_value(const std::string& value) const {
    return value != unset && !variable().empty() && system::holds_secret(variable(), value);
  }

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(axis, kind, name, values)
};

/// A value of each axis.
struct configuration {
  std::vector<std::pair<const axis*, std::string>> choices;

  [[nodiscard]] std::string of(std::string_view kind) const {
    const auto found = std::find_if(choices.begin(), choices.end(),
                                    [&](const auto& choice) { return choice.first->kind == kind; });
    return found == choices.end() ? std::string(unset) : found->second;
  }

  [[nodiscard]] std::size_t ranks() const { return std::strtoull(of("ranks").c_str(), nullptr, 10); }

  /// What sets it apart from the others with as many ranks.
  [[nodiscard]] std::string label() const {
    std::vector<std::string> parts;
    for (const auto& [along, value] : choices) {
      if (along->values.size() > 1 && along->kind != "ranks")
        parts.push_back(concat(along->name, "=", value));
    }
    return join(parts, " ");
  }
};

struct study_plan : app::launch_plan {
  std::vector<axis> axes;  ///< With one for the program and one for the ranks.

  friend void from_json(const nlohmann::json& stored, study_plan& plan) {
    stored.get_to<app::launch_plan>(plan);
    stored.at("axes").get_to(plan.axes);
  }

  [[nodiscard]] std::size_t configurations() const {
    std::size_t count = 1;
    for (const axis& a : axes) count = std::min(count * a.values.size(), app::most_launches + 1);
    return count;
  }

  void require_sound() const {
    if (launches == 0 || configurations() == 0) throw usage_error("the plan has no launches");
    if (launches > app::most_launches || configurations() * launches > app::most_launches)
      throw usage_error(concat("the plan has more than the limit of ", app::most_launches, " launches"));
  }

  /// The first has the first value of every axis.
  [[nodiscard]] configuration configuration_at(std::size_t index) const {
    configuration found;
    for (auto a = axes.rbegin(); a != axes.rend(); index /= a->values.size(), ++a)
      found.choices.emplace(found.choices.begin(), &*a, a->values[index % a->values.size()]);
    return found;
  }

  /// Each launch's configuration. Every round has them all in another order, so that drift touches all alike.
  [[nodiscard]] std::vector<std::size_t> order() const {
    std::vector<std::size_t> all;
    for (std::size_t round = 0; round < launches; ++round) {
      const std::size_t first = all.size();
      for (std::size_t i = 0; i < configurations(); ++i) {
        all.push_back(i);
        std::swap(all.back(), all[first + mix(mix(seed, round), i) % (i + 1)]);
      }
    }
    return all;
  }

  [[nodiscard]] app::launch_schedule schedule() const {
    app::launch_schedule all{{}, order()};
    for (std::size_t index = 0; index < configurations(); ++index) {
      const configuration chosen = configuration_at(index);
      all.configurations.push_back({chosen.ranks(), chosen.label()});
      for (const auto& [along, value] : chosen.choices)
        all.configurations.back().settings[along->name] = value;
    }
    return all;
  }
};

/// A plan's `args` without the options that each launch is given anew.
inline std::vector<std::string> without_launch_and_output(const std::vector<std::string>& args,
                                                          std::vector<std::string>* taken_out = nullptr) {
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const std::string name = split(args[i], '=')[0];
    const bool has_value =
        contains({"--ranks", "--launcher", "--launches", "--csv", "--samples", "--timeline", "--record",
                  "--out", "--benchmark_out", "--benchmark_out_format"},
                 name);
    if (!has_value && name != "--anonymize") {
      kept.push_back(args[i]);
      continue;
    }
    if (taken_out != nullptr) taken_out->push_back(name);
    if (has_value && name == args[i]) ++i;
  }
  return kept;
}

/// The items of every `--name LIST` and `--name=LIST`.
inline std::vector<std::string> items_of_option(const std::vector<std::string>& args,
                                                const std::string& name) {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const bool joined = args[i].starts_with(name + "=");
    if (!joined && (i == 0 || args[i - 1] != name)) continue;
    for (std::string& item : split(args[i].substr(joined ? name.size() + 1 : 0), ','))
      items.push_back(std::move(item));
  }
  return items;
}

inline study_plan plan_for_command(const app::repeated_command& asked) {
  return {asked.plan, asked.axes().get<std::vector<axis>>()};
}

}  // namespace collbench::detail
