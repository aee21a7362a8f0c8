// What the terminal shows before the tables.
#pragma once

#include <collbench/core/version.hpp>
#include <collbench/detail/model/job_facts.hpp>
#include <collbench/detail/model/result.hpp>
#include <collbench/detail/plan/run_plan.hpp>
#include <collbench/detail/util/clock.hpp>
#include <collbench/detail/util/figures.hpp>
#include <collbench/detail/util/printable.hpp>

namespace collbench::detail::output {

/// Which ranks have which value of a fact.
inline std::string values_by_rank(const model::provenance& origin, const std::string& name) {
  std::vector<std::string> values;
  std::map<std::string, std::vector<int>> ranks_with;
  for (const model::shared_environment& shared : origin.environments) {
    const auto found = shared.facts.find(name);
    const std::string value =
        found == shared.facts.end() ? "unset" : concat("'", printable(found->second), "'");
    const auto [entry, added] = ranks_with.try_emplace(value);
    if (added) values.push_back(value);
    entry->second.insert(entry->second.end(), shared.ranks.begin(), shared.ranks.end());
  }
  constexpr std::size_t most_named = 4;
  const std::size_t all = values.size();
  values.resize(std::min(all, most_named));
  for (std::string& value : values) {
    std::vector<int>& ranks = ranks_with[value];
    std::sort(ranks.begin(), ranks.end());
    value += concat(ranks.size() == 1 ? " on rank " : " on ranks ", number_ranges(ranks));
  }
  if (all > most_named) values.push_back(concat("and ", counted(all - most_named, "other value")));
  return join(values, "; ");
}

inline std::string difference_lines(const model::provenance& origin) {
  std::string text = concat("The ranks differ in ", join(origin.differences), ".");
  for (const std::string& name : origin.differences)
    text += concat("\n  ", name, ": ", values_by_rank(origin, name));
  return text;
}

inline std::string job_header(const model::job_facts& facts) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> hosts = facts.hosts;
  if (hosts.size() > most_named) {
    hosts.resize(most_named);
    hosts.back() = "...";
  }
  std::string text =
      concat("collbench ", version, ": ", counted(facts.host_of_rank.size(), "rank"), " on ",
             counted(facts.hosts.size(), "host"), " (", join(hosts), ")\n", join(facts.libraries));
  if (!facts.gpu_of_rank.empty())
    text += concat(", ", facts.gpu_of_rank[0].substr(0, facts.gpu_of_rank[0].rfind(' ')));
  for (const std::string& line : facts.sharing) text += "\n" + line;
  if (!facts.origin.differences.empty()) text += "\n" + difference_lines(facts.origin);
  if (facts.oversubscribed)
    text += "\nThere are more ranks than CPUs, so times show the scheduler and not the library.";
  if (simulated) text += "\nSIMULATED: these times come from SimGrid's model, and not from a machine.";
  if (facts.shared_gpus) text += "\nRanks share GPUs, so times say nothing about ranks with a GPU each.";
  if (!facts.optimised)
    text +=
        "\nThis program was compiled without optimisation, so its own algorithms are slower than they need "
        "be.";
  return text + "\n";
}

inline std::string method_header(std::span<const plan::comparison> comparisons,
                                 const plan::method_options& method) {
  std::vector<std::string> modes;
  std::vector<std::string> uses;
  for (const plan::comparison& each : comparisons) {
    add_once(modes, std::string(name_of(each.mode)));
    add_once(uses, std::string(name_of(each.buffers)));
  }
  return concat(join(modes, " and "), " mode, ", join(uses, " and "), " buffers, ",
                method.checks == 0               ? "NOT validated, so every row is unchecked"
                : plan::all_checked(comparisons) ? "every sample validated"
                                                 : "NOT validated where a row says unchecked",
                "; medians ",
                method.samples != 0 ? "of " + counted(method.samples, "sample")
                                    : fmt::format("to ±{:g}%", 100 * method.precision),
                "\n");
}

/// One line for each reason, however many sizes it applies to.
inline std::vector<std::string> skip_lines(std::span<const model::skipped_case> skipped) {
  std::vector<std::string> lines;
  std::map<std::string, std::size_t> line_of;
  std::vector<std::pair<const model::skipped_case*, std::size_t>> first_and_last_size;
  for (const model::skipped_case& s : skipped) {
    const auto [entry, added] = line_of.try_emplace(s.family + s.reason, first_and_last_size.size());
    if (added) first_and_last_size.emplace_back(&s, s.bytes);
    first_and_last_size[entry->second].second = s.bytes;
  }
  lines.reserve(first_and_last_size.size());
  for (const auto& [s, last] : first_and_last_size) {
    lines.push_back(
        concat("skipped ", s->family, last == 0 ? "" : ", " + size_span(s->bytes, last), ": ", s->reason));
  }
  return lines;
}

}  // namespace collbench::detail::output
