// What the launches add up to. The launch is the unit: each gives one time for a row.
#pragma once

#include <collbench/detail/app/launches/series.hpp>
#include <collbench/detail/model/migration.hpp>
#include <collbench/detail/stats/launches.hpp>
#include <set>

namespace collbench::detail::app {

inline constexpr double study_precision = 0.02;

/// One row of one configuration, over its launches.
struct contender_times {
  std::size_t configuration = 0;
  std::string name;  ///< The case's.
  model::case_key key;
  std::string setting{};    ///< The label of its configuration.
  std::size_t arrival = 0;  ///< Its place among the rows of its contest.
  std::string chosen{};
  std::vector<double> times{};
  std::vector<double> means{};
  std::vector<std::size_t> launches{};  ///< That gave the times.
  std::vector<double> errors{};
  std::vector<double> speedups{};  ///< Over the baseline in the same launch.
  std::vector<double> ceilings{};
  std::vector<double> core_latencies{};
  std::vector<double> core_steps{};
  std::vector<model::overlap_figures> overlaps{};
  double bus_factor = 1;
  std::size_t mixed_launches = 0;
  std::size_t launches_slower_on_average = 0;
  bool wrong = false;
  bool validated = true;
  bool ranked = true;
  bool slower_on_average = false;  ///< Its median wins it nothing.
  std::optional<stats::speedup_estimate> against_baseline{};
  std::optional<double> error_rms{};  ///< The largest of any launch, like the next.
  std::optional<double> error_max{};
  std::map<std::string, std::vector<double>> counted{};

  /// The medians over the launches.
  [[nodiscard]] model::counter_values counters() const {
    model::counter_values medians;
    for (const auto& [counter, values] : counted) medians[counter] = stats::median(stats::sorted(values));
    return medians;
  }

  /// It may be called a winner.
  [[nodiscard]] bool beats_baseline() const {
    return against_baseline && against_baseline->outcome == stats::verdict::faster && !slower_on_average;
  }

  [[nodiscard]] std::optional<model::overlap_figures> overlap() const {
    return overlaps.empty() ? std::nullopt : std::optional(model::overlap_figures::across(overlaps));
  }
};

/// The contenders at one size, of which the first is the baseline.
struct contest {
  int launched_ranks = 0;
  std::string workload;
  std::size_t bytes = 0;
  int ranks = 0;  ///< In a group.
  int hosts = 1;
  std::vector<contender_times> all{};
};

struct study_summary {
  std::vector<contest> contests;
  std::vector<std::string> findings;  ///< Caveats, axes without effect, and launches that failed.
  std::size_t failed = 0;
  bool wrong = false;
  std::vector<std::string> notes{};  ///< What was skipped, and if the launches are too few.

  [[nodiscard]] exit_status status() const {
    return wrong ? exit_status::wrong_result : failed != 0 ? exit_status::failed : exit_status::ok;
  }
};

class summariser {
 public:
  summariser(const launch_schedule& schedule, const std::vector<launch_record>& records,
             unranked_configurations unranked = {})
      : launches_(records.size()), unranked_(std::move(unranked)) {
    for (const launch_record& record : records) {
      const std::size_t index = schedule.order[record.launch];
      take(record, index, schedule.configurations[index]);
    }
  }

  study_summary finish() {
    for (const auto& [position, number] : contest_at_) {
      contest& c = contests_[number];
      std::sort(c.all.begin(), c.all.end(), [](const contender_times& a, const contender_times& b) {
        return std::pair(a.configuration, a.arrival) < std::pair(b.configuration, b.arrival);
      });
      judge(c);
      summary_.contests.push_back(std::move(c));
    }
    summary_.notes.assign(skipped_.begin(), skipped_.end());
    if (launches_for_verdicts_ != 0)
      summary_.notes.push_back(
          concat("Verdicts on so many contenders take at least ", launches_for_verdicts_, " launches."));
    for (const auto& [caveat, count] : caveats_)
      summary_.findings.push_back(
          count == launches_ ? caveat : concat("In ", count, " of ", launches_, " launches: ", caveat));
    summary_.findings.insert(summary_.findings.end(), unranked_.findings.begin(), unranked_.findings.end());
    for (const auto& [what, count] : failures_)
      summary_.findings.push_back(
          concat("Failed, in ", count, count == 1 ? " launch" : " launches", " with ", what));
    return std::move(summary_);
  }

 private:
  struct place {
    std::size_t of_contest = 0;
    std::size_t in_contest = 0;
  };

  void take(const launch_record& record, std::size_t index, const configuration_name& chosen) {
    if (!record.failure.empty()) {
      ++summary_.failed;
      ++failures_[concat(chosen.ranks, " ranks", chosen.label.empty() ? "" : ", ", chosen.label, ": ",
                         record.failure)];
    }
    for (const std::string& caveat : record.caveats) ++caveats_[caveat];
    skipped_.insert(record.skipped.begin(), record.skipped.end());
    for (const launch_row& row : record.rows) {
      const std::optional<place> at = place_of_row(index, chosen, row.name);
      if (!at) continue;
      contest& in = contests_[at->of_contest];
      contender_times* entry = &in.all[at->in_contest];
      if (!(row.time > 0)) {
        entry->wrong = summary_.wrong = true;
        continue;
      }
      in.ranks = row.ranks;
      in.hosts = record.hosts;
      entry->chosen = row.chosen;
      if (const std::string note = model::stand_in_note(entry->key, row.chosen); !note.empty())
        skipped_.insert(note);
      entry->bus_factor = row.bus_factor;
      entry->ceilings.push_back(row.ceiling);
      entry->core_latencies.push_back(row.cores.latency);
      entry->core_steps.push_back(row.cores.step);
      if (row.overlap) entry->overlaps.push_back(*row.overlap);
      entry->times.push_back(row.time);
      entry->means.push_back(row.mean > 0 ? row.mean : row.time);
      entry->launches.push_back(record.launch);
      entry->mixed_launches += row.mixed ? 1 : 0;
      entry->launches_slower_on_average += row.slower_on_average ? 1 : 0;
      entry->validated = entry->validated && row.validated;
      entry->errors.push_back(row.error);
      entry->error_rms = std::max(entry->error_rms, row.error_rms);
      entry->error_max = std::max(entry->error_max, row.error_max);
      for (const auto& [name, value] : row.counters) entry->counted[name].push_back(value);
      if (row.speedup > 0) entry->speedups.push_back(row.speedup);
    }
  }

  /// Nothing for a row that is no collective's.
  std::optional<place> place_of_row(std::size_t index, const configuration_name& chosen,
                                    const std::string& name) {
    const std::string row = concat(index, "/", name);
    if (const auto known = row_numbers_.find(row); known != row_numbers_.end()) return places_[known->second];
    const std::optional<model::case_key> key = model::key_from_name(name);
    if (!key) return std::nullopt;
    const std::size_t workload = workloads_.try_emplace(key->workload(), workloads_.size()).first->second;
    const auto [entry, added] = contest_at_.try_emplace(
        fmt::format("{:020}{:020}{:020}", workload, chosen.ranks, key->bytes), contests_.size());
    if (added) contests_.push_back({static_cast<int>(chosen.ranks), key->workload(), key->bytes});
    std::vector<contender_times>& all = contests_[entry->second].all;
    row_numbers_[row] = places_.size();
    places_.push_back({entry->second, all.size()});
    all.push_back({index, name, *key, chosen.label, all.size()});
    return places_.back();
  }

  void judge(contest& c) {
    std::vector<contender_times*> rivals;
    for (contender_times& each : c.all) {
      each.ranked = !each.wrong && !std::binary_search(unranked_.indices.begin(), unranked_.indices.end(),
                                                       each.configuration);
      if (each.ranked) rivals.push_back(&each);
    }
    for (contender_times* each : std::span(rivals).subspan(rivals.empty() ? 0 : 1)) {
      const contender_times& baseline = *rivals[0];
      const bool met =
          each->configuration == baseline.configuration && each->speedups.size() == each->times.size() &&
          std::all_of(baseline.speedups.begin(), baseline.speedups.end(), [](double s) { return s == 1; });
      if (const std::size_t fewest = stats::fewest_launches_for_verdict(rivals.size() - 1, met);
          each->times.size() < fewest)
        launches_for_verdicts_ = std::max(launches_for_verdicts_, fewest);
      stats::speedup_estimate& judged = each->against_baseline.emplace(
          met ? stats::compare_within_launches(each->speedups, rivals.size() - 1, study_precision)
              : stats::compare_launches(baseline.times, each->times, rivals.size() - 1, study_precision));
      // Elsewhere the launches' verdicts are about another baseline, but they still forbid a win.
      const bool said_mixed =
          is_usual(each->mixed_launches, *each) && (met || judged.outcome == stats::verdict::faster);
      judged.outcome = said_mixed ? stats::verdict::mixed
                                  : stats::verdict_with_means(
                                        judged.outcome, verdict_on_means(baseline, *each, rivals.size() - 1));
    }
    if (rivals.size() > 1) find_slower_on_average(rivals);
  }

  /// A launch proves what it says, but for a risk of 2%. Chance does not give that to a quarter of them.
  static bool is_usual(std::size_t launches, const contender_times& each) {
    return launches != 0 && 4 * launches >= each.times.size();
  }

  static stats::verdict verdict_on_means(const contender_times& baseline, const contender_times& each,
                                         std::size_t challengers) {
    if (baseline.launches != each.launches)
      return stats::compare_launches(baseline.means, each.means, challengers, study_precision).outcome;
    std::vector<double> speedups(each.means.size());
    std::transform(baseline.means.begin(), baseline.means.end(), each.means.begin(), speedups.begin(),
                   std::divides{});
    return stats::compare_within_launches(speedups, challengers, study_precision).outcome;
  }

  /// Each is held against the best on average among those whose medians are not clearly lower.
  static void find_slower_on_average(const std::vector<contender_times*>& rivals) {
    std::multimap<double, contender_times*, std::greater<>> by_median;
    for (contender_times* each : rivals) by_median.emplace(stats::summarise(each->times).median, each);
    auto next = by_median.begin();
    const contender_times* best = next->second;
    double best_mean = std::numeric_limits<double>::infinity();
    for (const auto& [median, each] : by_median) {
      for (; next != by_median.end() && next->first * (1 + study_precision) >= median; ++next) {
        if (const double mean = stats::summarise(next->second->means).median; mean < best_mean) {
          best_mean = mean;
          best = next->second;
        }
      }
      each->slower_on_average =
          is_usual(each->launches_slower_on_average, *each) ||
          (best != each && verdict_on_means(*best, *each, rivals.size() - 1) == stats::verdict::slower);
    }
  }

  std::size_t launches_;
  std::size_t launches_for_verdicts_ = 0;  ///< Where there were too few.
  std::set<std::string> skipped_;
  study_summary summary_;
  std::map<std::string, std::size_t> workloads_;
  std::vector<contest> contests_;
  std::map<std::string, std::size_t> contest_at_;  ///< Its keys sort by workload, ranks and size.
  std::vector<place> places_;
  std::map<std::string, std::size_t> row_numbers_;  ///< Into places_, by configuration and name.
  std::map<std::string, std::size_t> failures_;
  std::map<std::string, std::size_t> caveats_;
  unranked_configurations unranked_;
};

/// The launches of each configuration that the clearest difference needs for a verdict, if all configurations
/// give the rows `of_a_launch`, which may be unknown yet. It is 0 if nothing is compared.
inline std::size_t launches_for_verdicts(const launch_schedule& schedule,
                                         const std::vector<launch_row>& of_a_launch) {
  // Rows meet if they have one workload and size, and configurations if they have as many ranks.
  std::map<std::string, std::size_t> meeting;
  std::size_t rows = 1;
  std::size_t configurations = 1;
  for (const launch_row& row : of_a_launch) {
    if (const std::optional<model::case_key> key = model::key_from_name(row.name); key && row.time > 0)
      rows = std::max(rows, ++meeting[concat(key->workload(), "/", key->bytes)]);
  }
  for (const configuration_name& each : schedule.configurations)
    configurations = std::max(configurations, ++meeting[concat(each.ranks)]);
  const std::size_t challengers = rows * configurations - 1;
  return challengers == 0 ? 0 : stats::fewest_launches_for_verdict(challengers, rows > 1);
}

/// The configuration, with the contender where a contest has several.
inline std::string label_of(const contest& c, const contender_times& each) {
  const auto differs = [&](const contender_times& other) {
    return other.key.transport != each.key.transport || other.key.algorithm != each.key.algorithm;
  };
  const std::string& setting = each.setting;
  if (!setting.empty() && std::none_of(c.all.begin(), c.all.end(), differs)) return setting;
  return concat(setting, setting.empty() ? "" : " ", each.key.transport, " ", each.key.algorithm);
}

/// Its speed-up, its verdict, its overlap and its error across the launches, where it has them.
inline void put_ratios(nlohmann::json& row, const contender_times& each) {
  row["validated"] = each.validated;
  if (!each.validated && !row.contains("label")) row["label"] = model::unchecked;
  if (each.slower_on_average) row["slower_on_average"] = true;
  const model::result bare;
  const model::result across{
      .overlap = each.overlap(), .error_rms = each.error_rms, .error_max = each.error_max};
  for (const model::result_column& column : model::result_columns()) {
    // These are the counters that a bare result lacks.
    if (column.kind != model::column_kind::counter || !column.write(bare).is_null()) continue;
    if (nlohmann::json value = column.write(across); !value.is_null())
      row[std::string(column.name)] = std::move(value);
  }
  const std::optional<stats::speedup_estimate>& c = each.against_baseline;
  if (!c) return;
  row.update({{"speedup", c->speedup},
              {"speedup_lo", c->bounds.low},
              {"speedup_hi", c->bounds.high},
              {"verdict", name_of(c->outcome)}});
  if (c->has_only_margin()) row["verdict_margin"] = c->margin;
  for (const char* end : {"speedup_lo", "speedup_hi"}) {
    if (!c->bounds.bounded()) row.erase(end);
  }
}

/// Twice the standard deviation of the launches' times, as a share of them.
inline double variation_between(std::vector<double> times) {
  for (double& time : times) time = std::log(time);
  return times.size() < 2 ? 0 : 2 * stats::standard_deviation(times);
}

}  // namespace collbench::detail::app
