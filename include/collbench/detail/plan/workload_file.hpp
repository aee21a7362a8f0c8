// The calls of a step, from a workload's CSV.
#pragma once

#include <collbench/detail/plan/values.hpp>
#include <collbench/detail/util/cells.hpp>
#include <collbench/detail/util/printable.hpp>
#include <collbench/detail/util/text_file.hpp>
#include <map>

namespace collbench::detail::plan {

inline constexpr std::size_t longest_workload = 256_MiB;
inline constexpr std::size_t most_calls_in_step = 10'000'000;

/// What a row says of its calls.
struct workload_row {
  std::size_t line = 0;
  std::string collective{};
  std::size_t bytes = 0;
  std::size_t count = 1;
  datatype type = datatype::f32;
  reduction op = reduction::sum;
  int ranks = 0;  ///< In a group; 0 for all of the job's.
  int stride = 1;
  int root = 0;
  placement place = placement::out;
};

class workload_file {
 public:
  /// `name` stands for the file in messages.
  workload_file(std::string name, std::string_view text) : name_(std::move(name)) {
    if (text.find('\0') != std::string_view::npos)
      throw usage_error(name_ + " is not UTF-8 text; save it as that");
    read_lines(with_plain_spaces(text));
    if (!header_.has("collective"))
      throw usage_error(concat(name_, " has no line that names the columns, as collective,bytes,count does; ",
                               "`collbench workload` makes such a file from a log or a trace"));
    if (order.empty()) throw usage_error(name_ + " has no calls");
  }

  [[nodiscard]] usage_error fault(std::size_t line, std::string_view what) const {
    return usage_error{concat(name_, ", line ", line, ": ", as_one_line(std::string(what)))};
  }

  std::vector<workload_row> rows;  ///< Lines that read alike share one.
  std::vector<std::size_t> order;  ///< The row of each call.
  std::vector<std::string> unread_columns;

 private:
  /// Lines before the header are a title.
  void read_lines(std::string_view text) {
    const char end_of_line = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    bool has_header = false;
    for (std::size_t start = 0, end = 0, number = 1; start < text.size(); start = end + 1, ++number) {
      end = std::min(text.find(end_of_line, start), text.size());
      const std::string line = trimmed(text.substr(start, end - start), "\r");
      try {
        if (has_header) {
          read_calls(line, number);
        } else {
          has_header = read_header(line);
        }
      } catch (const usage_error& e) {
        throw fault(number, e.what());
      }
    }
  }

  bool read_header(const std::string& line) {
    const table_header found(line);
    if (!found.has("collective") || (!found.has("bytes") && !found.has("count"))) return false;
    if (!found.has("bytes")) throw usage_error("there is no column called bytes");
    header_ = found;
    header_.rename("dtype", "type");
    header_.rename("datatype", "type");
    header_.rename("group_size", "ranks");
    const std::vector<std::string>& names = header_.names();
    for (const std::string& name : names) {
      if (!contains<std::string>(
              {"collective", "bytes", "count", "type", "op", "ranks", "stride", "root", "placement"}, name)) {
        if (!name.empty()) add_once(unread_columns, name);
      } else if (std::count(names.begin(), names.end(), name) > 1) {
        throw usage_error("two columns are called " + name);
      }
    }
    return true;
  }

  void read_calls(const std::string& line, std::size_t number) {
    auto known = row_of_line_.find(line);
    if (known == row_of_line_.end()) {
      const std::vector<std::string> cells = header_.cells(line);
      // Files that were joined have the header again.
      if (cells.empty() || same_name(header_.cell(cells, "collective"), "collective")) return;
      rows.push_back(row_in(cells, number));
      known = row_of_line_.try_emplace(line, rows.size() - 1).first;
    }
    const std::size_t count = rows[known->second].count;
    if (count > most_calls_in_step - order.size())
      throw usage_error(concat("the step has more than ", most_calls_in_step, " calls"));
    order.insert(order.end(), count, known->second);
  }

  [[nodiscard]] workload_row row_in(const std::vector<std::string>& cells, std::size_t line) const {
    if (cells.size() > header_.names().size())
      throw usage_error(concat("it has ", cells.size(), " cells, and the header has ", header_.names().size(),
                               "; write numbers without commas in them"));
    workload_row row{.line = line, .collective = header_.cell(cells, "collective")};
    std::string cell;
    const auto has = [&](std::string_view column) { return !(cell = header_.cell(cells, column)).empty(); };
    if (row.collective.empty()) throw usage_error("the collective is missing");
    if (has("bytes")) {
      row.bytes = size_in_cell(cell);
    } else if (!same_name(row.collective, "barrier")) {
      throw usage_error("the bytes are missing");
    }
    if (has("count")) {
      row.count = static_cast<std::size_t>(whole_in_cell(cell, "count", 0));
    } else if (header_.has("count")) {
      throw usage_error("the count is missing");
    }
    if (has("type")) row.type = parse_datatype(cell);
    if (has("op")) row.op = parse_operator(cell);
    if (has("ranks")) row.ranks = whole_in_cell(cell, "ranks", 1);
    if (has("stride")) row.stride = whole_in_cell(cell, "stride", 1);
    if (has("root")) row.root = whole_in_cell(cell, "root", 0);
    if (has("placement")) row.place = parse_placement(cell);
    return row;
  }

  std::string name_;
  table_header header_;
  std::map<std::string, std::size_t> row_of_line_;
};

}  // namespace collbench::detail::plan
