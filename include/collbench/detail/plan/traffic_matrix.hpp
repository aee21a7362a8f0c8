// A matrix of bytes from a text file, as people type it and as spreadsheets, NumPy and pandas save it.
#pragma once

#include <algorithm>
#include <collbench/detail/util/cells.hpp>
#include <collbench/detail/util/text_file.hpp>
#include <span>
#include <string>
#include <vector>

namespace collbench::detail::plan {

class traffic_matrix {
 public:
  /// `name` stands for the file in messages.
  traffic_matrix(std::string name, std::string_view text) : name_(std::move(name)) {
    if (text.find('\0') != std::string_view::npos)
      throw usage_error(name_ + " is not UTF-8 text; save it as that");
    read_rows(with_plain_spaces(text));
    if (rows_.empty()) throw usage_error(name_ + " has no row of numbers");
    drop_numbering();
    require_square();
  }

  /// Row after row, one for each sender.
  [[nodiscard]] std::vector<double> for_ranks(int ranks) const {
    const auto n = static_cast<std::size_t>(ranks);
    if (rows_.size() != n) {
      throw fault(rows_[std::min(n, rows_.size() - 1)].line,
                  concat("the matrix is for ", rows_.size(), " ranks, but the group has ", ranks));
    }
    std::vector<double> all;
    all.reserve(n * n);
    for (const row& r : rows_) all.insert(all.end(), r.bytes.begin(), r.bytes.end());
    if (*std::max_element(all.begin(), all.end()) == 0)
      throw usage_error(name_ + " has no traffic: every entry is 0");
    return all;
  }

 private:
  struct row {
    std::size_t line;
    bool labelled;
    std::vector<double> bytes{};
  };

  using cells = std::vector<std::string>;

  [[nodiscard]] usage_error fault(std::size_t line, std::string_view what) const {
    return usage_error{concat(name_, ", line ", line, ": ", what)};
  }

  [[nodiscard]] double bytes_in(const std::string& cell, std::size_t line) const {
    if (cell.empty()) throw fault(line, "an entry is empty; write 0 for no traffic");
    if (is_missing(cell)) throw fault(line, concat("'", cell, "' is not a size; write 0 for no traffic"));
    try {
      return static_cast<double>(size_in_cell(cell));
    } catch (const usage_error& e) {
      throw fault(line, e.what());
    }
  }

  /// Lines before the first row of numbers are a title or a header.
  void read_rows(std::string_view text) {
    const char end_of_line = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    std::size_t number = 0;
    for (std::string& line : split(text, end_of_line)) {
      ++number;
      std::erase(line, '\r');
      cells found = cells_of(std::move(line));
      if (found.empty()) continue;
      const auto words = std::count_if(found.begin(), found.end(), [](const std::string& cell) {
        return !cell.empty() && !looks_numeric(cell) && !is_missing(cell);
      });
      const bool labelled = !looks_numeric(found[0]) && !is_missing(found[0]);
      // With a single word among numbers, it is a labelled row or one with a mistake in it.
      if (rows_.empty() && (words > 1 || (labelled && found.size() == 1))) continue;
      row& r = rows_.emplace_back(row{number, labelled});
      for (const std::string& cell : std::span(found).subspan(labelled ? 1 : 0))
        r.bytes.push_back(bytes_in(cell, number));
    }
  }

  /// Drops a header row and a first column that only count the ranks, where the rest is then square.
  void drop_numbering() {
    const auto counts_up = [](const std::vector<double>& numbers) {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        if (numbers[i] != numbers[0] + static_cast<double>(i)) return false;
      }
      return !numbers.empty() && numbers[0] <= 1;
    };
    // A title such as "Ranks 4" reads as a labelled row of one entry.
    if (rows_.size() > 2 && rows_[0].labelled && rows_[0].bytes.size() == 1) rows_.erase(rows_.begin());
    const std::size_t below = rows_.size() - 1;
    if (below != 0 && rows_[0].bytes.size() == below && counts_up(rows_[0].bytes)) rows_.erase(rows_.begin());
    std::vector<double> first_column;
    for (const row& r : rows_) {
      if (r.bytes.size() != rows_.size() + 1) return;
      first_column.push_back(r.bytes[0]);
    }
    if (!counts_up(first_column)) return;
    for (row& r : rows_) r.bytes.erase(r.bytes.begin());
  }

  void require_square() const {
    const std::size_t columns = rows_[0].bytes.size();
    for (const row& r : rows_) {
      if (r.bytes.size() != columns)
        throw fault(
            r.line,
            concat("the matrix is not square: ", r.bytes.size(), " entries here, and ", columns, " in line ",
                   rows_[0].line,
                   r.labelled == rows_[0].labelled
                       ? ""
                       : "; one of the two starts with a word or an empty cell, which counts as a label"));
    }
    if (rows_.size() != columns) {
      throw fault(rows_[std::min(columns, rows_.size() - 1)].line,
                  concat("the matrix is not square: ", rows_.size(), " rows of ", columns, " entries"));
    }
  }

  std::string name_;
  std::vector<row> rows_;
};

}  // namespace collbench::detail::plan
