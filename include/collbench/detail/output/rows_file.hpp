// --csv: one line for each repetition of each case, from the fields of its JSON row.
#pragma once

#include <collbench/detail/model/row.hpp>
#include <collbench/detail/util/growing_file.hpp>
#include <collbench/detail/util/text_file.hpp>

namespace collbench::detail::output {

class rows_file {
 public:
  explicit rows_file(const std::string& path) : path_(path), file_(path, file_kind::rows) {}

  void begin() { file_.append(heads()); }

  void add(const nlohmann::json& row, const model::result& r) {
    add_counter_columns(r);
    std::vector<std::string> cells;
    const auto add_cell = [&](std::string_view name, model::result_column::csv_writer cell) {
      const auto found = row.find(std::string(name));
      cells.push_back(found == row.end() ? "" : cell(*found, r));
    };
    for (const model::result_column& each : model::result_columns()) {
      if (each.csv != nullptr) add_cell(each.name, each.csv);
    }
    for (const std::string& name : counters_) add_cell(name, model::csv_value);
    file_.append(csv_line(cells));
  }

 private:
  [[nodiscard]] std::string heads() const {
    std::vector<std::string> names;
    for (const model::result_column& each : model::result_columns()) {
      if (each.csv != nullptr) names.emplace_back(each.name);
    }
    for (const std::string& name : counters_) names.push_back(csv_text(name));
    return csv_line(names);
  }

  /// A user's counter is known only once a row has it. A file is then written again with empty cells in its
  /// earlier lines. A stream cannot be, and gets a new line of heads.
  void add_counter_columns(const model::result& r) {
    const std::size_t known = counters_.size();
    const std::size_t old_heads = r.user_counters.empty() ? 0 : heads().size();
    for (const auto& counter : r.user_counters) add_once(counters_, counter.first);
    if (counters_.size() == known) return;
    std::string text = heads();
    if (file_.rewind()) {
      bool quoted = false;
      for (const char c : read_text_file(path_, largest_size).substr(old_heads)) {
        if (c == '"') quoted = !quoted;
        if (c == '\n' && !quoted) text.append(counters_.size() - known, ',');
        text += c;
      }
    }
    file_.append(text);
  }

  std::string path_;
  growing_file file_;
  std::vector<std::string> counters_{model::messages_sent, model::bytes_sent};
};

}  // namespace collbench::detail::output
