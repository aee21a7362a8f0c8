// The terminal's tables. Rows appear in the plan's order, in whatever order they are measured.
#pragma once

#include <collbench/results/conclusions.hpp>
#include <collbench/runner/plan.hpp>
#include <span>

namespace collbench::detail {

/// The results of one set, by member and then by repetition.
using set_results = std::vector<std::vector<result>>;

class table_writer {
 public:
  table_writer(const plan& cases, const options& o) : sets_(cases.sets), o_(&o) {}

  /// The text for the sets that are complete and next in line; at the `end`, for all that have results.
  std::string advance(const std::vector<set_results>& results, bool end) {
    std::string text;
    for (; next_ < sets_.size(); ++next_) {
      const set_results& found = results[next_];
      if (!end && (found.empty() || std::cmp_less(found[0].size(), o_->benchmark.repetitions))) break;
      if (!found.empty()) text += rows_of(sets_[next_], found);
      if (next_ + 1 == sets_.size() || sets_[next_ + 1].table != sets_[next_].table)
        text += close(sets_[next_]);
    }
    return text;
  }

 private:
  [[nodiscard]] std::string label_of(const member& m) const {
    return several_transports_ ? concat(m.runs->transport.name, " ", m.label) : m.label;
  }

  [[nodiscard]] bool shows_repetitions() const { return o_->benchmark.repetitions > 1; }

  std::string open(const comparison_set& first) {
    std::vector<const member*> members;
    for (std::size_t i = next_; i < sets_.size() && sets_[i].table == first.table; ++i) {
      for (const member& m : sets_[i].members) members.push_back(&m);
    }
    const auto any = [&](auto differs) { return std::any_of(members.begin(), members.end(), differs); };
    several_transports_ =
        any([&](const member* m) { return &m->runs->transport != &members[0]->runs->transport; });
    const bool several =
        several_transports_ || any([&](const member* m) { return m->label != members[0]->label; });
    label_width_ = 0;
    for (const member* m : members)
      label_width_ = several ? std::max({label_width_, label_of(*m).size(), std::size_t{9}}) : 0;

    std::vector<std::string> title{first.subject(" ")};
    if (first.collective->rooted) title.push_back(concat("root ", first.call.root));
    if (!several_transports_)
      title.push_back(concat(members[0]->runs->transport.name, several ? "" : " " + members[0]->label));
    if (first.topology.name != topology::world::name)
      title.push_back(concat(first.topology.name, " (groups of ", first.call.ranks, ")"));
    if (first.binding.name != binding::inherit::name) title.push_back(concat("bound ", first.binding.name));
    if (first.collective->has_in_place)
      title.emplace_back(first.call.in_place() ? "in place" : "out of place");
    title.push_back(concat(name_of(first.mode), first.buffers == buffer_use::fresh
                                                    ? ""
                                                    : concat(", ", name_of(first.buffers), " buffers")));
    return concat("\n", join(title), "\n",
                  line("size", "algorithm", "repetition",
                       concat("     time µs        ± ", "  algbw GB/s  busbw GB/s      p99 µs",
                              several ? "   speed-up   95% interval   verdict" : "")));
  }

  [[nodiscard]] std::string line(std::string_view size, std::string_view label, std::string_view repetition,
                                 std::string_view rest) const {
    return fmt::format("{:>12}{}{}{}\n", size,
                       label_width_ == 0 ? "" : fmt::format("  {:<{}}", label, label_width_),
                       shows_repetitions() ? fmt::format("{:>12}", repetition) : "", rest);
  }

  std::string figures_of(const result& r) {
    if (r.ended == fate::wrong) return "       WRONG: " + r.reason;
    const stats::summary& time = r.estimate.time;
    unconverged_ = unconverged_ || !r.estimate.converged;
    const bool moves_data = r.bytes != 0;
    std::string text =
        fmt::format("{:>12}{:>9}{}{:>12}{:>12}{:>12}", microseconds(r.time()),
                    time.has_interval() ? fmt::format("{:.1f}%", 100 * time.relative_error()) : "?",
                    r.estimate.converged ? ' ' : '*', moves_data ? gigabytes_a_second(r.algbw()) : "-",
                    moves_data ? gigabytes_a_second(r.busbw()) : "-", microseconds(time.p99));
    if (const auto& c = r.estimate.against_baseline) {
      text +=
          fmt::format("{:>11.3f}{:>15}   {}", c->speedup,
                      time.has_interval() ? fmt::format("{:.3f}-{:.3f}", c->bounds.low, c->bounds.high) : "?",
                      name_of(c->outcome));
    } else if (!r.baseline.empty()) {
      text += fmt::format("{:>37}", "baseline");
    }
    return text;
  }

  std::string rows_of(const comparison_set& set, const set_results& found) {
    std::string text;
    const std::string size = format_size(set.bytes());
    table_row measured;
    for (std::size_t m = 0; m < found.size(); ++m) {
      const result overall = representative(found[m]);
      if (overall.ended == fate::skipped) continue;
      if (!std::exchange(opened_, true)) text += open(set);
      const std::string label = label_of(set.members[m]);
      const bool each =
          shows_repetitions() && !o_->benchmark.display_aggregates_only && overall.ended == fate::measured;
      for (std::size_t i = 0; each && i < found[m].size(); ++i)
        text += line(size, label, concat(i + 1), figures_of(found[m][i]));
      text += line(size, label, "median", figures_of(overall));
      if (overall.ended == fate::measured) measured.push_back({label, overall});
    }
    if (!measured.empty()) rows_.push_back(std::move(measured));
    return text;
  }

  std::string close(const comparison_set& last) {
    std::string text;
    if (unconverged_)
      text = fmt::format("* not within ±{:g}%: allow more with {}\n", 100 * o_->precision,
                         o_->samples != 0 ? "-n" : "--budget");
    for (const std::string& conclusion : conclusions(rows_, last.mode == timing::pipelined))
      text += conclusion + "\n";
    rows_.clear();
    opened_ = unconverged_ = false;
    return text;
  }

  std::span<const comparison_set> sets_;
  const options* o_;
  std::size_t next_ = 0;
  std::vector<table_row> rows_;
  std::size_t label_width_ = 0;  ///< 0 for a table with one contender.
  bool several_transports_ = false;
  bool opened_ = false;
  bool unconverged_ = false;
};

}  // namespace collbench::detail
