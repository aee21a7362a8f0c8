// What differs between the records of two runs.
#pragma once

#include <collbench/core/text.hpp>
#include <map>
#include <nlohmann/json.hpp>

namespace collbench::detail {

/// `before` and `now` are contexts. What always differs, such as dates and jobs' numbers, is left out.
inline std::vector<std::string> differences_between(const nlohmann::json& before, const nlohmann::json& now) {
  std::map<std::string, std::array<std::string, 2>> facts;
  for (std::size_t side = 0; const nlohmann::json* context : {&before, &now}) {
    nlohmann::json ours = context->at("collbench");
    ours.update(ours.value("provenance", nlohmann::json::object()));
    for (const char* passing :
         {"provenance", "command", "directory", "scheduler", "clock_tick", "differences", "shared_cpus"})
      ours.erase(passing);
    const nlohmann::json flat = ours.flatten();
    for (const auto& fact : flat.items()) {
      if (!fact.value().is_null())
        facts[fact.key().substr(1)][side] =
            fact.value().dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
    ++side;
  }
  std::vector<std::string> lines;
  std::size_t about_ranks = 0;
  for (const auto& [name, values] : facts) {
    if (values[0] == values[1] || (name.starts_with("ranks/") && ++about_ranks > 4)) continue;
    lines.push_back(concat(name, ": ", values[0].empty() ? "none" : values[0], " then, ",
                           values[1].empty() ? "none" : values[1], " now"));
  }
  if (about_ranks > 4)
    lines.push_back(concat("and ", about_ranks - 4, " more about the ranks' hosts, CPUs and GPUs"));
  return lines;
}

inline std::string differences_text(const std::vector<std::string>& lines) {
  return lines.empty() ? "Nothing that is recorded differs.\n"
                       : concat("What differs:\n  ", join(lines, "\n  "), "\n");
}

}  // namespace collbench::detail
