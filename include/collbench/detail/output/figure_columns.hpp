// The columns of figures in one of the terminal's tables, chosen from the table of columns.
#pragma once

#include <collbench/detail/model/columns.hpp>
#include <collbench/detail/util/text_table.hpp>

namespace collbench::detail::output {

class figure_columns {
 public:
  /// `unit` is a benchmark::TimeUnit.
  explicit figure_columns(const std::vector<model::shown_in>& table_is = {}, std::optional<int> unit = {})
      : unit_(static_cast<std::size_t>(unit.value_or(1))) {
    for (const model::result_column& each : model::result_columns()) {
      if (contains(table_is, each.terminal.tables)) add(each.terminal);
    }
  }

  /// Adds a column for each value of `r` that has none yet. Returns whether there was any.
  bool make_room_for(const model::result& r) {
    const std::size_t before = shown_.size() + counters_.size();
    for (const model::result_column& each : model::result_columns()) {
      const model::terminal_cell& cell = each.terminal;
      if (cell.text != nullptr && !contains(shown_, &cell) && !cell.text(r).empty()) add(cell);
    }
    model::add_shown_counters(counters_, r.user_counters);
    return shown_.size() + counters_.size() != before;
  }

  /// Numbers come first, then users' counters, then text, which may be of any length.
  void append_columns(std::vector<text_column>& columns) const {
    for (const model::terminal_cell* cell : shown_)
      columns.push_back({head_of(*cell), cell->is_text, cell->width, cell->is_text ? 3U : 1U});
    for (const std::string& name : counters_)
      columns.insert(columns.end() - texts(),
                     {model::counter_head(name), false, std::max<std::size_t>(name.size(), 11)});
  }

  void append_cells(std::vector<std::string>& cells, const model::result& r) const {
    for (const model::terminal_cell* cell : shown_) {
      const std::string text = is_time(*cell) && unit_ != 1 ? cell->text(in_unit(r)) : cell->text(r);
      cells.emplace_back(text.empty() ? cell->absent : text);
    }
    for (const std::string& name : counters_) {
      const std::string text = model::counter_cell(r.user_counters, name);
      cells.insert(cells.end() - texts(), text.empty() ? "-" : text);
    }
  }

 private:
  static constexpr std::array<std::string_view, 4> units{"ns", "µs", "ms", "s"};

  static bool is_time(const model::terminal_cell& cell) { return cell.head.ends_with(" µs"); }

  [[nodiscard]] std::string head_of(const model::terminal_cell& cell) const {
    return is_time(cell) ? concat(cell.head.substr(0, cell.head.rfind(' ') + 1), units.at(unit_))
                         : std::string(cell.head);
  }

  /// The cells write microseconds, so they get times that have as many of those as `r` has of the unit.
  [[nodiscard]] model::result in_unit(model::result r) const {
    const double scale = std::array{1e3, 1.0, 1e-3, 1e-6}.at(unit_);
    r.estimate.time.median *= scale;
    r.estimate.time.p99 *= scale;
    r.queuing *= scale;
    if (r.overlap) {
      r.overlap->computing *= scale;
      r.overlap->both *= scale;
    }
    return r;
  }

  void add(const model::terminal_cell& cell) {
    const auto right_of_it = [&](const model::terminal_cell* other) { return other->place > cell.place; };
    shown_.insert(std::find_if(shown_.begin(), shown_.end(), right_of_it), &cell);
  }

  [[nodiscard]] std::ptrdiff_t texts() const {
    return std::count_if(shown_.begin(), shown_.end(),
                         [](const model::terminal_cell* cell) { return cell->is_text; });
  }

  std::size_t unit_;
  std::vector<const model::terminal_cell*> shown_;
  std::vector<std::string> counters_;
};

}  // namespace collbench::detail::output
