// The terminal's tables. Rows appear in the plan's order, in whatever order they are measured.
#pragma once

#include <collbench/detail/output/conclusions.hpp>
#include <collbench/detail/output/figure_columns.hpp>
#include <collbench/detail/output/pair_summary.hpp>
#include <collbench/detail/output/step_lines.hpp>
#include <collbench/detail/output/table_format.hpp>
#include <collbench/topology/world.hpp>
#include <span>

namespace collbench::detail::output {

class table_writer final : public table_format {
 public:
  table_writer(std::span<const plan::comparison> comparisons, const output_request& request,
               const std::vector<std::string>& host_of_rank)
      : comparisons_(comparisons), request_(&request), hosts_(&host_of_rank) {}

  void see(const plan::comparison& compared, const model::result& r) override {
    if (compared.topology.tournament.empty()) return;
    const std::string title = concat(title_of(compared, concat(r.key.transport, " ", r.key.algorithm)), ", ",
                                     model::marked_unless(r.validated, format_size(compared.bytes())));
    auto known = std::find_if(tournaments_.begin(), tournaments_.end(),
                              [&](const auto& t) { return t.first == title; });
    if (known == tournaments_.end()) known = tournaments_.emplace(known, title, pair_summary(*hosts_));
    known->second.add_round(r);
  }

  std::string advance(const result_store& results, bool end) override {
    std::string text;
    for (; next_ < comparisons_.size(); ++next_) {
      const comparison_results& found = results.of(next_);
      if (!end && !results.is_complete(next_)) break;
      if (!found.empty()) text += rows_of(comparisons_[next_], found);
      if (next_ + 1 == comparisons_.size() || comparisons_[next_ + 1].table != comparisons_[next_].table)
        text += close(comparisons_[next_]);
    }
    if (next_ != comparisons_.size()) return text;
    for (const auto& [title, summary] : std::exchange(tournaments_, {}))
      text += concat("\n", title, "\n", summary.text());
    return text;
  }

 private:
  [[nodiscard]] std::string label_of(const plan::planned_contender& m) const {
    return several_transports_ ? concat(m.runs->transport_name(), " ", m.label) : m.label;
  }

  static std::string title_of(const plan::comparison& compared, const std::string& contender) {
    std::vector<std::string> title{compared.subject()};
    if (compared.collective->rooted) title.push_back(concat("root ", compared.call.root));
    if (!contender.empty()) title.push_back(contender);
    if (!compared.topology.tournament.empty()) {
      title.push_back(compared.topology.tournament);
    } else if (compared.topology.name != topology::world::name) {
      title.push_back(concat(compared.topology.name, " (groups of ", compared.call.ranks, ")"));
    }
    if (!compared.binding.is_inherit()) title.push_back(concat("bound ", compared.binding.name));
    if (compared.collective->has_in_place)
      title.emplace_back(compared.call.in_place() ? "in place" : "out of place");
    title.push_back(
        concat(name_of(compared.mode), compared.buffers == validate::buffer_use::fresh
                                           ? ""
                                           : concat(", ", name_of(compared.buffers), " buffers")));
    for (const std::string& variation : compared.variations()) title.push_back(variation);
    return join(title);
  }

  std::string open(const plan::comparison& first) {
    std::vector<const plan::planned_contender*> contenders;
    registry::run_settings settings;
    shows_repetitions_ = false;
    for (std::size_t i = next_; i < comparisons_.size() && comparisons_[i].table == first.table; ++i) {
      for (const plan::planned_contender& m : comparisons_[i].contenders) contenders.push_back(&m);
      settings.merge(comparisons_[i].calling.settings);
      shows_repetitions_ =
          shows_repetitions_ || request_->benchmark.repetitions_for(comparisons_[i].calling.settings) > 1;
    }
    const auto any = [&](auto differs) { return std::any_of(contenders.begin(), contenders.end(), differs); };
    several_transports_ = any([&](const plan::planned_contender* m) {
      return m->runs->transport_name() != contenders[0]->runs->transport_name();
    });
    const bool several = several_transports_ || any([&](const plan::planned_contender* m) {
                           return m->label != contenders[0]->label;
                         });
    label_width_ = 0;
    for (const plan::planned_contender* m : contenders)
      label_width_ = several ? std::max({label_width_, label_of(*m).size(), std::size_t{9}}) : 0;

    const std::string title =
        title_of(first, several_transports_ ? ""
                                            : concat(contenders[0]->runs->transport_name(),
                                                     several ? "" : " " + contenders[0]->label));
    std::vector<model::shown_in> table_is{model::shown_in::all};
    if (first.call.ranks > 1 && first.collective->carries_data && !first.calling.arrival.skewed())
      table_is.push_back(model::shown_in::with_ceiling);
    if (registry::traits_of(first.mode).computes) table_is.push_back(model::shown_in::overlap);
    if (several) table_is.push_back(model::shown_in::comparisons);
    if (!request_->validated() || !first.collective->checked)
      table_is.push_back(model::shown_in::unvalidated);
    if (any([](const plan::planned_contender* m) { return m->runs->transport.tells_choices; }))
      table_is.push_back(model::shown_in::with_choices);
    figures_ = figure_columns(table_is, settings.unit);
    return concat("\n", title, "\n");
  }

  /// The columns that say which case a line is about, with that line's cells as their heads.
  [[nodiscard]] std::vector<text_column> case_columns(const std::string& when, const std::string& size,
                                                      const std::string& label,
                                                      const std::string& repetition) const {
    std::vector<text_column> columns;
    if (request_->output.timestamps) columns.push_back({when, true, 20, 0});
    columns.push_back({size, false, 12, 0});
    if (label_width_ != 0) columns.push_back({label, true, label_width_});
    if (shows_repetitions_) columns.push_back({repetition, false, 12, 0});
    return columns;
  }

  [[nodiscard]] std::string heads() const {
    std::vector<text_column> columns = case_columns("time (UTC)", "size", "algorithm", "repetition");
    figures_.append_columns(columns);
    return table_line(columns, column_heads(columns));
  }

  std::string line(const model::result& r, const std::string& label, const std::string& repetition) {
    std::vector<text_column> columns = case_columns(r.timestamp, format_size(r.key.bytes), label, repetition);
    std::vector<std::string> cells = column_heads(columns);
    if (r.ended == model::case_status::wrong) {
      columns.push_back({.head = {}, .is_text = true, .gap = 7});
      cells.push_back("WRONG: " + r.reason);
      return table_line(columns, cells);
    }
    unconverged_ = unconverged_ || !r.estimate.converged;
    figures_.append_columns(columns);
    figures_.append_cells(cells, r);
    columns.push_back({.head = {}, .is_text = true, .gap = 3});
    if (const auto& c = r.estimate.against_baseline; r.estimate.slower_on_average) {
      cells.emplace_back("slower on average");
    } else if (c && c->has_only_margin()) {
      cells.push_back(margin_text(c->margin));
    }
    return table_line(columns, cells);
  }

  /// Whether the results have values for which the table had no column.
  bool add_columns_for(const comparison_results& found) {
    bool added = false;
    // Twice, because one contender's own counters bring out the messages of those before it.
    for (int pass = 0; pass < 2; ++pass) {
      for (const std::vector<model::result>& repetitions : found) {
        for (const model::result& r : repetitions)
          added = (r.ended == model::case_status::measured && figures_.make_room_for(r)) || added;
      }
    }
    return added;
  }

  std::string rows_of(const plan::comparison& compared, const comparison_results& found) {
    std::string text;
    table_row measured;
    for (std::size_t m = 0; m < found.size(); ++m) {
      const model::result overall = model::representative(found[m]);
      if (overall.ended == model::case_status::skipped ||
          (overall.ended == model::case_status::measured && !compared.topology.tournament.empty()))
        continue;
      if (text.empty()) {
        const bool opens = !std::exchange(opened_, true);
        if (opens) text = open(compared);
        if (add_columns_for(found) || opens) text += heads();
      }
      const std::string label = label_of(compared.contenders[m]);
      const bool each = request_->benchmark.repetitions_for(compared.calling.settings) > 1 &&
                        !request_->benchmark.display_aggregates_only &&
                        overall.ended == model::case_status::measured;
      for (std::size_t i = 0; each && i < found[m].size(); ++i)
        text += line(found[m][i], label, concat(i + 1));
      text += line(overall, label, "median");
      if (overall.ended == model::case_status::measured) measured.push_back({label, overall});
    }
    if (!measured.empty()) rows_.push_back(std::move(measured));
    return text;
  }

  std::string close(const plan::comparison& last) {
    std::string text;
    if (unconverged_)
      text = fmt::format("* not within ±{:g}%: allow more with {}\n", 100 * request_->method.precision,
                         request_->method.samples != 0 ? "-n"
                         : request_->method.budget     ? "--budget"
                                                       : "--time");
    for (const std::string& conclusion : conclusions(rows_, registry::traits_of(last.mode).calls_overlap()))
      text += conclusion + "\n";
    if (last.step && !rows_.empty()) text += step_lines(rows_.front());
    rows_.clear();
    opened_ = unconverged_ = false;
    return text;
  }

  std::span<const plan::comparison> comparisons_;
  const output_request* request_;
  const std::vector<std::string>* hosts_;
  std::vector<std::pair<std::string, pair_summary>> tournaments_;
  std::size_t next_ = 0;
  figure_columns figures_;
  std::vector<table_row> rows_;
  std::size_t label_width_ = 0;  ///< 0 for a table with one contender.
  bool several_transports_ = false;
  bool shows_repetitions_ = false;
  bool opened_ = false;
  bool unconverged_ = false;
};

}  // namespace collbench::detail::output
