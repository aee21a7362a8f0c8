// The cells of a line of a table, as people type it and as spreadsheets, NumPy and pandas save it.
#pragma once

#include <collbench/detail/util/values.hpp>

namespace collbench::detail {

inline bool looks_numeric(const std::string& cell) {
  const std::size_t digit = cell.find_first_not_of("+-.");
  return digit != std::string::npos && std::isdigit(static_cast<unsigned char>(cell[digit])) != 0;
}

inline std::string without_padding(std::string_view text) { return trimmed(text, " \t\"'[]"); }

/// What R, pandas and spreadsheets write where they have no number.
inline bool is_missing(const std::string& cell) {
  return !looks_numeric(cell) && contains({"na", "n/a", "nan", "<na>", "null", "none", "inf", "?", "#n/a",
                                           "#div/0!", "#value!", "#ref!", "#name?", "#num!"},
                                          plain_name(cell));
}

inline std::size_t comment_in(const std::string& line) {
  std::size_t hash = line.find('#');
  while (hash != std::string::npos) {
    const std::string word = line.substr(hash, line.find_first_of(" \t,;\"", hash) - hash);
    if (!is_missing(word)) break;
    hash = line.find('#', hash + 1);
  }
  return std::min({hash, line.find("//"), line.find('%'), line.find("```")});
}

/// The strongest separator in a line wins, so that "1,5" between semicolons stays one cell.
inline std::vector<std::string> cells_of(std::string line) {
  line = line.substr(0, comment_in(line));
  const auto has = [&](char c) { return without_padding(line).find(c) != std::string::npos; };
  const char separator = has(';')                                                            ? ';'
                         : has(',') && (!has('\t') || line.find(",\t") != std::string::npos) ? ','
                                                                                             : ' ';
  std::vector<std::string> found(1);
  for (bool quoted = false; const char c : line) {
    quoted = quoted != (c == '"');
    if (!quoted && (c == separator || (c == '\t' && separator == ' '))) {
      found.emplace_back();
    } else {
      found.back() += c;
    }
  }
  for (std::string& cell : found) cell = without_padding(cell);
  if (separator == ' ') std::erase(found, "");
  while (!found.empty() && found.back().empty()) found.pop_back();
  return found;
}

/// `cell` is not empty.
inline std::size_t size_in_cell(const std::string& cell) {
  if (cell[0] == '-' && looks_numeric(cell)) throw usage_error(concat(cell, " is negative"));
  // 1.000 is a thousand in one country and one in another.
  const bool grouped = cell.size() >= 5 && cell[0] != '0' && cell.size() <= 7 &&
                       cell[cell.size() - 4] == '.' &&
                       std::isdigit(static_cast<unsigned char>(cell.back())) != 0;
  if (grouped || cell.find(',') != std::string::npos)
    throw usage_error(concat("'", cell, "' is ambiguous; write whole bytes without separators in them"));
  return parse_size(cell.substr(cell[0] == '+' ? 1 : 0));
}

/// pandas writes 2.0 in a column that has empty cells.
inline int whole_in_cell(std::string_view cell, std::string_view column, std::size_t least) {
  try {
    return parse_int(cell.substr(0, cell.size() - (cell.ends_with(".0") ? 2 : 0)), least);
  } catch (const usage_error& e) {
    throw usage_error(concat(column, ": ", e.what()));
  }
}

/// The names of a table's columns, by which the cells of its rows are found.
class table_header {
 public:
  table_header() = default;
  explicit table_header(const std::string& line)
      : tabs_(line.find('\t') != std::string::npos && line.find_first_of(",;") == std::string::npos),
        names_(cells(line)) {
    for (std::string& name : names_) name = plain_name(name);
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool has(std::string_view name) const { return contains(names_, plain_name(name)); }

  void rename(std::string_view from, std::string_view to) {
    std::replace(names_.begin(), names_.end(), plain_name(from), plain_name(to));
  }

  /// Between tabs too, an empty cell keeps its place.
  [[nodiscard]] std::vector<std::string> cells(std::string line) const {
    if (tabs_) std::replace(line.begin(), line.end(), '\t', ';');
    return cells_of(std::move(line));
  }

  /// Empty if the table has no such column, or the row ends before it.
  [[nodiscard]] std::string cell(const std::vector<std::string>& row, std::string_view name) const {
    const auto at =
        static_cast<std::size_t>(std::find(names_.begin(), names_.end(), plain_name(name)) - names_.begin());
    return at < std::min(row.size(), names_.size()) ? row[at] : "";
  }

 private:
  bool tabs_ = false;
  std::vector<std::string> names_;
};

}  // namespace collbench::detail
