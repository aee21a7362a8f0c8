// Reads Google Benchmark's flags before it does, because it answers a bad one with exit(0) on one rank.
#pragma once

#include <benchmark/benchmark.h>

#include <collbench/detail/plan/options.hpp>
#include <collbench/detail/stats/stopping.hpp>
#include <collbench/detail/util/environment.hpp>
#include <collbench/detail/util/values.hpp>

namespace collbench::detail::app {

inline bool is_benchmark_flag(std::string_view word) {
  return word.starts_with("--benchmark_") || word.starts_with("--v=");
}

/// --benchmark_min_time takes a unit since version 1.8, which also brought skipped().
template <class State>
concept min_time_has_unit = requires(State& state) { state.skipped(); };

/// Passes a flag on in the spelling that this version of Google Benchmark takes, for plain BENCHMARK()s.
inline void respell(plan::benchmark_flags& flags, const std::string& name, const std::string& value) {
  const std::string start = concat("--benchmark_", name, "=");
  std::erase_if(flags.passed_on, [&](const std::string& flag) { return flag.starts_with(start); });
  if (!value.empty()) flags.passed_on.push_back(start + value);
}

inline bool flag_is_true(const std::string& value) {
  return !contains({"0", "f", "n", "false", "no", "off"}, plain_name(value));
}

inline std::string flag_among(const std::string& value, const std::vector<std::string>& valid) {
  if (!contains(valid, value)) throw unknown_name("value", value, valid);
  return value;
}

/// -n goes before Google Benchmark's ways to fix the number of samples.
inline void fix_samples(plan::options& o, std::size_t samples) {
  if (!plan::was_given(o.arguments, "iters")) o.method.samples = samples;
}

inline void read_min_time(plan::options& o, const std::string& value) {
  constexpr bool has_unit = min_time_has_unit<benchmark::State>;
  if (value.ends_with('x')) {
    fix_samples(o, parse_whole(value.substr(0, value.size() - 1), 1, stats::most_rounds));
    respell(o.benchmark, "min_time", has_unit ? value : "");
  } else {
    o.method.min_seconds = parse_seconds(value);
    respell(o.benchmark, "min_time", parameter_text(o.method.min_seconds) + (has_unit ? "s" : ""));
  }
}

/// As in Google Benchmark, the last flag wins, and BENCHMARK_NAME in the environment is the default.
inline void read_benchmark_flag(plan::options& o, std::string_view name,
                                void (*take)(plan::options&, const std::string&)) {
  const std::string flag = concat("benchmark_", name);
  std::string variable;
  for (const char c : flag) variable += static_cast<char>(std::toupper(c));
  const plan::argument* given = plan::last_given(o.arguments, flag);
  try {
    if (const auto value = given != nullptr ? given->value : environment(variable)) take(o, *value);
  } catch (const usage_error& e) {
    throw usage_error(concat("--", flag, ": ", e.what()));
  }
}

inline void read_benchmark_flags(plan::options& target) {
  plan::benchmark_flags& flags = target.benchmark;
  for (const plan::argument& given : target.arguments) {
    if (!given.words.empty() && is_benchmark_flag(given.words[0])) flags.passed_on.push_back(given.words[0]);
  }
  using text = const std::string&;
  const auto read = [&](std::string_view name, void (*take)(plan::options&, text)) {
    read_benchmark_flag(target, name, take);
  };
  read("filter", [](plan::options& o, text v) { o.selection.filter = v; });
  read("out", [](plan::options& o, text v) { o.benchmark.out = v; });
  read("format",
       [](plan::options& o, text v) { o.benchmark.format = flag_among(v, {"console", "json", "csv"}); });
  read("out_format",
       [](plan::options& o, text v) { o.benchmark.out_format = flag_among(v, {"console", "json", "csv"}); });
  read("time_unit", [](plan::options&, text v) { flag_among(v, {"ns", "us", "ms", "s"}); });
  read("color", [](plan::options&, text v) {
    flag_among(plain_name(v), {"auto", "true", "false", "yes", "no", "on", "off", "1", "0"});
  });
  read("repetitions", [](plan::options& o, text v) {
    o.benchmark.repetitions = static_cast<int>(parse_whole(v, 1, 1'000'000));
  });
  read("list_tests", [](plan::options& o, text v) { o.benchmark.list = flag_is_true(v); });
  read("display_aggregates_only",
       [](plan::options& o, text v) { o.benchmark.display_aggregates_only = flag_is_true(v); });
  read("report_aggregates_only",
       [](plan::options& o, text v) { o.benchmark.file_aggregates_only = flag_is_true(v); });
  read("min_warmup_time", [](plan::options& o, text v) {
    o.method.min_warmup_seconds = parse_seconds(v);
    respell(o.benchmark, "min_warmup_time", parameter_text(o.method.min_warmup_seconds));
  });
  read("min_time", read_min_time);
  read("dry_run", [](plan::options& o, text v) {
    if (!flag_is_true(v)) return;
    o.benchmark.repetitions = 1;
    o.benchmark.dry_run = true;
    fix_samples(o, 1);
  });
  flags.display_aggregates_only = flags.display_aggregates_only || flags.file_aggregates_only;
}

}  // namespace collbench::detail::app
