// The fields of a result's row, in the CSV's order. JSON, CSV, the terminal, reading back and relaying all
// follow this table.
#pragma once

#include <charconv>
#include <collbench/detail/model/column.hpp>

namespace collbench::detail::model {

inline double seconds_in(const std::string& time_unit) {
  return time_unit == "ns" ? 1e-9 : time_unit == "us" ? 1e-6 : time_unit == "ms" ? 1e-3 : 1;
}

/// The first and the last of ranks such as "0-3,8", which are all that a pair has.
inline std::vector<int> outer_ranks(const std::string& ranks) {
  std::vector<int> ends(2);
  std::from_chars(ranks.data(), ranks.data() + ranks.size(), ends[0]);
  std::from_chars(ranks.data() + (ranks.find_last_of(",-") + 1), ranks.data() + ranks.size(), ends[1]);
  return ends;
}

/// The table in its parts, which follow one another in this order.
struct column_table {
  using enum column_kind;
  using entry = result_column;
  using of = const result&;
  using json = const nlohmann::json&;
  using field = nlohmann::json;
  using text = std::string;

  static text unquoted(json value, of /*r*/) { return value.get<text>(); }
  static stats::speedup_estimate speedup_of(of r) {
    return r.estimate.against_baseline.value_or(stats::speedup_estimate{});
  }
  static overlap_figures& overlap_in(result& r) { return r.overlap ? *r.overlap : r.overlap.emplace(); }

  static std::vector<entry> of_the_case() {
    return {entry{"name"}.in_csv(),
            member_column("collective", key, [](auto& r) -> auto& { return r.key.collective; }).in_csv(),
            member_column("type", key, [](auto& r) -> auto& { return r.key.type; }).in_csv(),
            member_column("op", key, [](auto& r) -> auto& { return r.key.op; }).in_csv(),
            member_column("transport", key, [](auto& r) -> auto& { return r.key.transport; }).in_csv(),
            member_column("algorithm", key, [](auto& r) -> auto& { return r.key.algorithm; }).in_csv(),
            member_column("topology", key, [](auto& r) -> auto& { return r.key.topology; }).in_csv(),
            member_column("binding", key, [](auto& r) -> auto& { return r.key.binding; }).in_csv(),
            member_column("root", key, [](auto& r) -> auto& { return r.key.root; }).in_csv(),
            member_column("placement", key, [](auto& r) -> auto& { return r.key.placement; }).in_csv(),
            member_column("mode", key, [](auto& r) -> auto& { return r.key.mode; }).in_csv(),
            member_column("buffers", key, [](auto& r) -> auto& { return r.key.buffers; }).in_csv(),
            member_column("variations", key, [](auto& r) -> auto& { return r.key.variations; })
                .in_csv([](const field&, of r) { return csv_text(join(r.key.variations, "/")); }),
            entry{"repetition_index"}.in_csv(),
            member_column("cycle", event, [](auto& r) -> auto& { return r.cycle; }).in_csv(),
            member_column("timestamp", event, [](auto& r) -> auto& { return r.timestamp; }).in_csv(unquoted)};
  }

  static std::vector<entry> of_the_time() {
    return {
        entry{"real_time", measured, [](of r) { return field(r.time()); },
              [](result& r, json v, json row) {
                r.estimate.time.median = v.get<double>() * seconds_in(row.at("time_unit"));
              }}
            .required()
            .in_csv()
            .shown({10, "time µs", 11, [](of r) { return microseconds(r.time()); }, shown_in::all}),
        entry{"time_unit", measured, [](of) { return field("s"); }}.in_csv(unquoted),
        member_column("iterations", measured, [](auto& r) -> auto& { return r.calls; }).required().in_csv(),
        counter_column("bytes", [](auto& r) -> auto& { return r.bytes; }),
        counter_column("ranks", [](auto& r) -> auto& { return r.ranks; }),
        entry{"algbw", counter, [](of r) { return field(r.algbw()); }}.required().in_csv().shown(
            {30, "algbw GB/s", 11, [](of r) { return r.bytes == 0 ? "-" : gigabytes_a_second(r.algbw()); },
             shown_in::all}),
        entry{"busbw", counter, [](of r) { return field(r.busbw()); },
              [](result& r, json v, json row) {
                if (const double algbw = row.at("algbw"); algbw > 0) r.bus_factor = v.get<double>() / algbw;
              }}
            .required()
            .in_csv()
            .shown({40, "busbw GB/s", 11,
                    [](of r) { return r.bytes == 0 || r.ranks == 1 ? "-" : gigabytes_a_second(r.busbw()); },
                    shown_in::all}),
        counter_column("p50_lo", [](auto& r) -> auto& { return r.estimate.time.bounds.low; })
            .shown({20, "± ", 9,
                    [](of r) {
                      const stats::summary& time = r.estimate.time;
                      return concat(
                          time.has_interval() ? fmt::format("{:.1f}%", 100 * time.relative_error()) : "?",
                          r.estimate.converged ? " " : "*");
                    },
                    shown_in::all}),
        counter_column("p50_hi", [](auto& r) -> auto& { return r.estimate.time.bounds.high; }),
        counter_column("mean", [](auto& r) -> auto& { return r.estimate.time.mean; }),
        counter_column("p99", [](auto& r) -> auto& { return r.estimate.time.p99; })
            .shown({60, "p99 µs", 11, [](of r) { return microseconds(r.estimate.time.p99); }, shown_in::all}),
        counter_column("samples", [](auto& r) -> auto& { return r.estimate.time.samples; }),
        entry{"converged", counter, [](of r) { return field(r.estimate.converged ? 1.0 : 0.0); },
              [](result& r, json v, json) { r.estimate.converged = v == 1; }}
            .required()
            .in_csv()};
  }

  static std::vector<entry> of_the_speedup() {
    return {entry{"speedup", counter,
                  [](of r) { return r.baseline.empty() ? field() : field(speedup_of(r).speedup); },
                  [](result& r, json v, json row) {
                    if (v == 1 && !row.contains("verdict")) return;
                    const stats::interval open;
                    r.estimate.against_baseline = stats::speedup_estimate{
                        .speedup = v,
                        .bounds = {row.value("speedup_lo", open.low), row.value("speedup_hi", open.high)}};
                  }}
                .in_csv()
                .shown({110, "speed-up", 10,
                        [](of r) {
                          return r.estimate.against_baseline ? speedup_figure(speedup_of(r).speedup) : "";
                        },
                        shown_in::comparisons}),
            entry{"speedup_lo", counter,
                  [](of r) { return r.baseline.empty() ? field() : field(speedup_of(r).bounds.low); }}
                .in_csv()
                .shown({120, "95% interval", 14,
                        [](of r) -> text {
                          if (!r.estimate.against_baseline) return "";
                          const stats::interval bounds = speedup_of(r).bounds;
                          return r.estimate.time.has_interval()
                                     ? concat(speedup_figure(bounds.low), "-", speedup_figure(bounds.high))
                                     : "?";
                        },
                        shown_in::comparisons}),
            entry{"speedup_hi", counter,
                  [](of r) { return r.baseline.empty() ? field() : field(speedup_of(r).bounds.high); }}
                .in_csv()};
  }

  static std::vector<entry> of_the_overlap() {
    return {
        entry{"overlap", counter, [](of r) { return r.overlap ? field(r.overlap->share) : field(); },
              [](result& r, json v, json) { overlap_in(r).share = v; }}
            .in_csv()
            .shown({90, "overlap", 8, [](of r) { return r.overlap ? whole_percent(r.overlap->share) : ""; },
                    shown_in::overlap}),
        entry{"overlap_lo", counter, [](of r) { return r.overlap ? field(r.overlap->bounds.low) : field(); },
              [](result& r, json v, json) { overlap_in(r).bounds.low = v; }}
            .in_csv()
            .shown({100, "95% interval", 13, [](of r) { return r.overlap ? r.overlap->interval_text() : ""; },
                    shown_in::overlap}),
        entry{"overlap_hi", counter, [](of r) { return r.overlap ? field(r.overlap->bounds.high) : field(); },
              [](result& r, json v, json) { overlap_in(r).bounds.high = v; }}
            .in_csv(),
        entry{"compute_time", counter, [](of r) { return r.overlap ? field(r.overlap->computing) : field(); },
              [](result& r, json v, json) { overlap_in(r).computing = v; }}
            .in_csv()
            .shown({70, "compute µs", 11,
                    [](of r) { return r.overlap ? microseconds(r.overlap->computing) : ""; },
                    shown_in::overlap}),
        entry{"overlapped_time", counter, [](of r) { return r.overlap ? field(r.overlap->both) : field(); },
              [](result& r, json v, json) { overlap_in(r).both = v; }}
            .in_csv()
            .shown({80, "both µs", 11, [](of r) { return r.overlap ? microseconds(r.overlap->both) : ""; },
                    shown_in::overlap})};
  }

  static std::vector<entry> of_the_ceiling() {
    return {member_column("ceiling", counter, [](auto& r) -> auto& { return r.bound.rate; }).in_csv(),
            entry{"ceiling_share", counter,
                  [](of r) { return r.bound.rate > 0 ? field(r.busbw() / r.bound.rate) : field(); }}
                .in_csv()
                .shown({50, "of ceiling", 11,
                        [](of r) -> text {
                          if (r.bound.rate == 0) return "";
                          return concat(r.bound.of(r.busbw()) == plausibility::impossible ? "!" : "",
                                        whole_percent(r.busbw() / r.bound.rate));
                        },
                        shown_in::with_ceiling, false, "-"})};
  }

  static std::vector<entry> of_the_verdict() {
    return {member_column("baseline", measured, [](auto& r) -> auto& { return r.baseline; }).in_csv(),
            entry{"verdict", measured,
                  [](of r) {
                    return r.estimate.against_baseline ? field(name_of(speedup_of(r).outcome)) : field();
                  },
                  [](result& r, json v, json) {
                    using enum stats::verdict;
                    for (const stats::verdict each : {faster, slower, same, mixed}) {
                      if (auto& c = r.estimate.against_baseline; c && v.get<text>() == name_of(each))
                        c->outcome = each;
                    }
                  }}
                .in_csv([](const field& value, of r) {
                  return csv_text(marked_unless(r.validated, value.get<text>()));
                })
                .shown({130, "verdict", 9,
                        [](of r) {
                          return text(r.estimate.against_baseline ? name_of(speedup_of(r).outcome)
                                      : r.baseline.empty()        ? ""
                                                                  : "baseline");
                        },
                        shown_in::comparisons, true}),
            member_column("chosen", measured, [](auto& r) -> auto& { return r.chosen; })
                .in_csv()
                .shown({150, "chosen", 0, [](of r) { return r.chosen; }, shown_in::with_choices, true}),
            entry{"ceiling_source", measured,
                  [](of r) { return r.bound.rate > 0 ? field(r.bound.source) : field(); },
                  [](result& r, json v, json) { v.get_to(r.bound.source); }}
                .in_csv(),
            member_column("slowest_group", measured, [](auto& r) -> auto& { return r.slowest_group; })
                .in_csv()
                .not_read_from_files(),
            member_column("error_message", event, [](auto& r) -> auto& { return r.reason; }).in_csv(),
            entry{"label", measured, [](of r) { return r.validated ? field() : field(unchecked); }}.in_csv(),
            entry{"slower_on_average", measured,
                  [](of r) { return r.estimate.slower_on_average ? field(true) : field(); },
                  [](result& r, json v, json) { r.estimate.slower_on_average = v; }}
                .in_csv([](const field&, of) { return text("1"); })};
  }

  static std::vector<entry> of_the_error() {
    return {member_column("error_rms", counter, [](auto& r) -> auto& { return r.error_rms; })
                .in_csv()
                .shown({104, "RMS error", 10,
                        [](of r) { return r.error_rms ? error_figure(*r.error_rms) : ""; }}),
            member_column("error_max", counter, [](auto& r) -> auto& { return r.error_max; })
                .in_csv()
                .shown({106, "max error", 10,
                        [](of r) { return r.error_max ? error_figure(*r.error_max) : ""; }})};
  }

  static std::vector<entry> of_the_memory() {
    return {member_column("allocator", measured, [](auto& r) -> auto& { return r.allocator; })
                .in_csv()
                .shown({145, "allocator", 14, [](of r) { return r.allocator; }, shown_in::none, true})};
  }

  static std::vector<entry> of_the_gpu() {
    return {
        member_column("queuing_time", measured, [](auto& r) -> auto& { return r.queuing; })
            .in_csv()
            .shown({62, "queuing µs", 11, [](of r) { return r.queuing > 0 ? microseconds(r.queuing) : ""; }}),
        member_column("sm_clock", measured, [](auto& r) -> auto& { return r.gpu.sm_clock; })
            .in_csv()
            .shown({64, "SM MHz", 8,
                    [](of r) {
                      const bool matters = r.queuing > 0 || !r.gpu.throttled.empty();
                      return matters && r.gpu.sm_clock > 0 ? fmt::format("{:.0f}", r.gpu.sm_clock / 1e6) : "";
                    }}),
        member_column("throttled", measured, [](auto& r) -> auto& { return r.gpu.throttled; })
            .in_csv()
            .shown({142, "throttled by", 12, [](of r) { return r.gpu.throttled; }, shown_in::none, true})};
  }

  static std::vector<entry> of_json_alone() {
    return {
        entry{"validated", measured, [](of r) { return field(r.validated); },
              [](result& r, json v, json) { r.validated = v; }}
            .shown({140, "output", 9, [](of r) { return text(r.validated ? "" : unchecked); },
                    shown_in::unvalidated, true}),
        entry{"verdict_margin", measured,
              [](of r) { return speedup_of(r).has_only_margin() ? field(speedup_of(r).margin) : field(); },
              [](result& r, json v, json) {
                if (auto& c = r.estimate.against_baseline) c->margin = v;
              }},
        // A file has the verdict on the ceiling, and not the limit that led to it.
        entry{"plausibility", measured,
              [](of r) { return r.bound.rate > 0 ? field(name_of(r.bound.of(r.busbw()))) : field(); },
              [](result& r, json v, json) {
                r.bound.switch_reduces = v.get<text>() == name_of(plausibility::in_switch);
                if (v.get<text>() == name_of(plausibility::impossible)) r.bound.limit = r.bound.rate;
              }},
        entry{"groups", measured, [](of r) { return r.groups > 1 ? field(r.groups) : field(); },
              [](result& r, json v, json) { read_member(r.groups, v); }},
        entry{"group_times", measured,
              [](of r) {
                field times;
                for (const group_time& g : r.by_group)
                  times.push_back({{"ranks", number_ranges(g.ranks)}, {"time", g.time}});
                return times;
              },
              [](result& r, json v, json) {
                for (json group : v) r.by_group.push_back({outer_ranks(group.at("ranks")), group.at("time")});
              }},
        entry{"step_calls", measured,
              [](of r) {
                field calls;
                for (const step_share& share : r.step_shares) {
                  field& one = calls.emplace_back();
                  one["call"] = share.call;
                  one["count"] = share.times;
                  one["algorithm"] = share.algorithm;
                  one["time"] = share.time;
                  one["best"] = share.best.empty() ? share.algorithm : share.best;
                  one["best_time"] = share.best_time;
                }
                return calls;
              }},
        member_column("cpus", measured, [](auto& r) -> auto& { return r.cpus; }).not_read_from_files(),
        member_column("memory_nodes", measured, [](auto& r) -> auto& { return r.memory_nodes; })
            .not_read_from_files(),
        member_column("slowest_rank", measured, [](auto& r) -> auto& { return r.slowest_rank; })
            .not_read_from_files(),
        member_column("late_starts", measured, [](auto& r) -> auto& { return r.late_starts; }),
        member_column("core_latency", measured, [](auto& r) -> auto& { return r.cores.latency; }),
        member_column("core_step", measured, [](auto& r) -> auto& { return r.cores.step; }),
        member_column("launch_times", measured, [](auto& r) -> auto& { return r.launch_times; })};
  }

  /// What the fields above round off or leave out.
  static std::vector<entry> of_the_relay() {
    return {member_column("case_status", relayed, [](auto& r) -> auto& { return r.ended; }),
            member_column("bus_factor", relayed, [](auto& r) -> auto& { return r.bus_factor; }),
            member_column("ceiling_limit", relayed, [](auto& r) -> auto& { return r.bound.limit; }),
            entry{"switch_reduces", relayed, [](of r) { return field(r.bound.switch_reduces); },
                  [](result& r, json v, json) { r.bound.switch_reduces = v; }},
            entry{"group_ranks", relayed,
                  [](of r) {
                    field ranks;
                    for (const group_time& g : r.by_group) ranks.push_back(g.ranks);
                    return ranks;
                  },
                  [](result& r, json v, json) {
                    for (std::size_t g = 0; g < r.by_group.size(); ++g)
                      read_member(r.by_group[g].ranks = {}, v.at(g));
                  }}};
  }

  /// Google Benchmark's other fields, and the list of users' counters. No counter may have these names.
  static std::vector<entry> reserved_names() {
    return {{"family_index"},   {"per_family_instance_index"},
            {"run_name"},       {"run_type"},
            {"repetitions"},    {"threads"},
            {"aggregate_name"}, {"aggregate_unit"},
            {"error_occurred"}, {"cpu_time"},
            {"skipped"},        {"counters"}};
  }
};

inline std::span<const result_column> result_columns() {
  static const std::vector<result_column> table = [] {
    std::vector<result_column> all;
    for (const auto part :
         {column_table::of_the_case, column_table::of_the_time, column_table::of_the_speedup,
          column_table::of_the_overlap, column_table::of_the_ceiling, column_table::of_the_verdict,
          column_table::of_the_error, column_table::of_the_memory, column_table::of_the_gpu,
          column_table::of_json_alone, column_table::of_the_relay, column_table::reserved_names}) {
      for (const result_column& each : part()) all.push_back(each);
    }
    return all;
  }();
  return table;
}

}  // namespace collbench::detail::model
