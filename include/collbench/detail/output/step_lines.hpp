// The lines under a workload's table: which calls the time goes to, and what the best for each would gain.
#pragma once

#include <collbench/detail/output/conclusions.hpp>
#include <collbench/detail/util/text_table.hpp>

namespace collbench::detail::output {

inline double total_of(const std::vector<model::step_share>& shares) {
  double total = 0;
  for (const model::step_share& share : shares) total += share.total();
  return total;
}

/// The calls that take the baseline longest. `fastest` is the contender whose step is.
inline std::string share_table(const table_row& row, const labelled_result& fastest) {
  constexpr std::size_t most_lines = 10;
  const std::vector<model::step_share>& first = row.front().measured.step_shares;
  std::vector<text_column> columns{{"calls", false, 10}, {"call", true}, {"share"}};
  for (const labelled_result& r : row) columns.push_back({r.label + " µs"});
  if (row.size() > 1) columns.push_back({"better than " + fastest.label, true});
  std::vector<double> left;
  left.reserve(first.size());
  for (const model::step_share& share : first) left.push_back(share.total());
  std::vector<std::vector<std::string>> lines;
  while (lines.size() < std::min(most_lines, first.size())) {
    const auto k = static_cast<std::size_t>(std::max_element(left.begin(), left.end()) - left.begin());
    std::vector<std::string>& cells = lines.emplace_back();
    cells = {concat(first[k].times), first[k].call,
             whole_percent(std::exchange(left[k], -1) / total_of(first))};
    for (const labelled_result& r : row) cells.push_back(microseconds(r.measured.step_shares[k].total()));
    if (row.size() > 1) cells.push_back(fastest.measured.step_shares[k].best);
  }
  const std::size_t others = first.size() - lines.size();
  return concat("Where the time goes, from each kind of call timed alone:\n", table_lines(columns, lines),
                others == 0 ? "" : concat("The JSON has the other ", counted(others, "kind"), ".\n"));
}

/// `row` is not empty.
inline std::string step_lines(const table_row& row) {
  const labelled_result* fastest = row.data();
  for (const labelled_result* r : fastest_contenders(row)) {
    if (r->measured.time() < fastest->measured.time()) fastest = r;
  }
  std::string text = share_table(row, *fastest);
  if (row.size() == 1) return text;
  const std::vector<model::step_share>& shares = fastest->measured.step_shares;
  double saved = 0;
  for (const model::step_share& share : shares)
    saved += (share.time - share.best_time) * static_cast<double>(share.times);
  const double gain = saved / total_of(shares);
  return concat(text, "Picking the best for each call would ",
                gain < 0.0005
                    ? concat("gain nothing that is clear over ", fastest->marked_label())
                    : fmt::format("save about {:.1f}% of the step of {}, or {} µs", 100 * gain,
                                  fastest->marked_label(), microseconds(gain * fastest->measured.time())),
                ".\n");
}

}  // namespace collbench::detail::output
