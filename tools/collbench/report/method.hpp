// A paragraph of method for a paper, from a record's provenance.
#pragma once

#include <collbench/detail/model/caveats.hpp>
#include <set>

#include "report/record.hpp"

namespace collbench::detail {

inline std::string fact_at(const nlohmann::json& context, const char* path) {
  const nlohmann::json::json_pointer at(concat("/collbench/", path));
  return context.contains(at) && context[at].is_string() ? context[at].get<std::string>() : "";
}

inline std::string machine_sentence(const nlohmann::json& context) {
  const nlohmann::json& ours = context.at("collbench");
  std::set<std::string> hosts;
  std::set<std::string> gpus;
  for (const nlohmann::json& rank : ours.at("ranks")) {
    hosts.insert(rank.value("host", ""));
    if (rank.contains("gpu")) gpus.insert(rank["gpu"].get<std::string>());
  }
  const auto clause = [&](const char* before, const char* path, const char* after = "") {
    const std::string fact = fact_at(context, path);
    return fact.empty() ? "" : concat(before, fact, after);
  };
  if (ours.value("simulated", false))
    return concat("We simulated ", counted(hosts.size(), "host"), " with collbench ",
                  fact_at(context, "version"), " on ",
                  join(ours.value("libraries", std::vector<std::string>{})), ".");
  return concat(
      "We measured with collbench ", fact_at(context, "version"), " on ", counted(hosts.size(), "host"),
      clause(" with ", "provenance/environments/0/cpu", " CPUs"),
      gpus.empty() ? ""
                   : concat(" and ", gpus.size(), " ", gpus.begin()->substr(0, gpus.begin()->rfind(' ')),
                            gpus.size() == 1 ? " GPU" : " GPUs"),
      clause(" under Linux ", "provenance/environments/0/kernel"), ", using ",
      join(ours.value("libraries", std::vector<std::string>{})), clause(" and ", "provenance/build/compiler"),
      clause(" with ", "provenance/build/flags"), ".");
}

/// What a sample of a series is.
inline std::string sample_sentence(const series& s, bool has_clock_start) {
  const std::vector<std::string> conditions = s.key.conditions();
  const auto value_of = [&](std::string_view key) {
    const auto found = std::find_if(conditions.begin(), conditions.end(),
                                    [&](const std::string& c) { return c.starts_with(key); });
    return found == conditions.end() ? "" : found->substr(key.size());
  };
  const std::string over = value_of("over:");
  const std::string combined =
      over.empty() ? "the last rank's finish"
                   : concat("each rank's finish, and the ranks' times were combined as ", over);
  if (!value_of("arrival:").empty())
    return concat("With ranks made late on purpose, time ran from the last arrival to ", combined, ".");
  const bool single = contains(conditions, std::string("latency"));
  if (single && has_clock_start && value_of("start:").empty())
    return concat(
        "Single calls started at an agreed instant on synchronised clocks, and time ran from the first start "
        "to ",
        combined, ".");
  return concat(
      single                                         ? "Single calls"
      : contains(conditions, std::string("overlap")) ? "Overlapped calls"
                                                     : "Series of calls",
      " started after a barrier, each rank timed itself, and ",
      over.empty() ? "the slowest counted." : concat("the ranks' times were combined as ", over, "."));
}

inline std::vector<std::string> timing_sentences(const record& r) {
  std::set<std::string> conditions;
  for (const series& s : r.all) {
    for (const std::string& condition : s.key.conditions()) conditions.insert(condition);
  }
  std::vector<std::string> sentences;
  for (const auto& [condition, sentence] :
       {std::pair{"latency", "In latency mode, each call was timed alone."},
        std::pair{
            "pipelined",
            "In pipelined mode, calls were issued back to back, and their time divided by their number."},
        std::pair{"blocking", "In blocking mode, each of a series of calls was waited for."},
        std::pair{"lockstep", "In lockstep mode, each of a series of calls was followed by a timed barrier."},
        std::pair{"overlap", "In overlap mode, each call was timed alone, and again beside a computation."},
        std::pair{"fresh", "Inputs were rewritten before each sample."},
        std::pair{"reused", "Reused buffers kept their inputs between samples."},
        std::pair{"rotating", "Rotating buffers moved through more memory than the caches hold."}}) {
    if (conditions.contains(condition)) sentences.emplace_back(sentence);
  }
  // Ranks that share CPUs start at a barrier, as all did in the files without provenance.
  const bool has_clock_start =
      r.context["collbench"].contains("provenance") && !contains(r.flags, std::string(model::too_few_cpus));
  for (const series& s : r.all) {
    add_once(sentences, sample_sentence(s, has_clock_start));
    if (s.key.collective == "ping_pong")
      add_once(sentences, std::string("The time of a ping_pong is half its round trip."));
  }
  if (has_clock_start && conditions.contains("latency") &&
      std::any_of(r.flags.begin(), r.flags.end(),
                  [](const std::string& flag) { return flag.ends_with(model::too_few_cpus); }))
    sentences.emplace_back("Ranks that outnumbered their CPUs started after a barrier instead.");
  return sentences;
}

inline std::string method_of(const record& r) {
  if (r.context.is_null()) {
    std::vector<std::string> methods;
    for (const series& s : r.all) add_once(methods, s.method);
    return concat("These times are from ", join(r.tools, " and "), ", as the ", join(methods, " or "),
                  " of one run, without intervals. Sizes are the larger of one rank's two buffers, and bus "
                  "bandwidth follows from size and time.");
  }
  std::vector<std::string> sentences = timing_sentences(r);
  sentences.insert(sentences.begin(), machine_sentence(r.context));
  const bool all_validated =
      std::all_of(r.all.begin(), r.all.end(), [](const series& s) { return s.validated(); });
  sentences.emplace_back(!r.context["collbench"].value("validated", false) ? "Results were not validated."
                         : all_validated ? "Every sample's result was validated, outside the clock."
                                         : "The results that are marked unchecked were not validated.");
  const bool compares = std::any_of(r.all.begin(), r.all.end(), [](const series& s) {
    return s.points[0].estimate.against_baseline.has_value();
  });
  if (r.launches > 1) {
    sentences.push_back(concat("Each configuration was launched ", r.launches,
                               " times. We report the median of the launches' medians, with ",
                               r.launches < stats::fewest_samples
                                   ? "their range."
                                   : "its distribution-free 95% confidence interval."));
    if (compares)
      sentences.emplace_back("Speed-ups and their 95% intervals are taken across launches too, by ranks.");
  } else {
    sentences.emplace_back(
        "We report the median of one launch's samples, with its distribution-free 95% confidence interval, "
        "which does not cover the variation between launches.");
    if (compares)
      sentences.emplace_back(
          "Contenders took turns in a shuffled order, and a speed-up is the median of their paired ratios.");
  }
  return as_one_line(join(sentences, " "));
}

}  // namespace collbench::detail
