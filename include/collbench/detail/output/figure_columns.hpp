// The columns of figures in one of the terminal's tables, chosen from the table of columns.
#pragma once

#include <collbench/detail/model/columns.hpp>
#include <collbench/detail/util/text_table.hpp>

namespace collbench::detail::output {

class figure_columns {
 public:
  explicit figure_columns(const std::vector<model::shown_in>& table_is = {}) {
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
      columns.push_back({std::string(cell->head), cell->is_text, cell->width, cell->is_text ? 3U : 1U});
    for (const std::string& name : counters_)
      columns.insert(columns.end() - texts(),
                     {model::counter_head(name), false, std::max<std::size_t>(name.size(), 11)});
  }

  void append_cells(std::vector<std::string>& cells, const model::result& r) const {
    for (const model::terminal_cell* cell : shown_) {
      const std::string text = cell->text(r);
      cells.emplace_back(text.empty() ? cell->absent : text);
    }
    for (const std::string& name : counters_) {
      const std::string text = model::counter_cell(r.user_counters, name);
      cells.insert(cells.end() - texts(), text.empty() ? "-" : text);
    }
  }

 private:
  void add(const model::terminal_cell& cell) {
    const auto right_of_it = [&](const model::terminal_cell* other) { return other->place > cell.place; };
    shown_.insert(std::find_if(shown_.begin(), shown_.end(), right_of_it), &cell);
  }

  [[nodiscard]] std::ptrdiff_t texts() const {
    return std::count_if(shown_.begin(), shown_.end(),
                         [](const model::terminal_cell* cell) { return cell->is_text; });
  }

  std::vector<const model::terminal_cell*> shown_;
  std::vector<std::string> counters_;
};

}  // namespace collbench::detail::output
