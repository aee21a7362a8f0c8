// The results in nccl-tests' columns, for the parsers that read those. Each contender gets a table.
#pragma once

#include <fmt/format.h>

#include <collbench/detail/model/job_facts.hpp>
#include <collbench/detail/output/conclusions.hpp>
#include <collbench/detail/output/table_format.hpp>

namespace collbench::detail::output {

class nccl_tests_table final : public table_format {
 public:
  nccl_tests_table(std::span<const plan::comparison> comparisons, const output_request& request,
                   const model::job_facts& facts)
      : comparisons_(comparisons), request_(&request), facts_(&facts) {
    std::map<std::string, std::size_t> table_of;
    for (std::size_t index = 0; index < comparisons_.size(); ++index) {
      const plan::comparison& compared = comparisons_[index];
      for (std::size_t m = 0; m < compared.contenders.size(); ++m) {
        const std::string title = title_of(compared, compared.contenders[m]);
        const auto [entry, added] = table_of.try_emplace(title, tables_.size());
        if (added) tables_.push_back({title});
        std::vector<line>& lines = tables_[entry->second].lines;
        if (lines.empty() || start_of(comparisons_[lines.back().back().index]) != start_of(compared))
          lines.emplace_back();
        lines.back().push_back({index, m});
      }
    }
  }

  std::string advance(const result_store& results, bool end) override {
    std::string text;
    for (; table_ < tables_.size(); ++table_, line_ = 0) {
      const table& t = tables_[table_];
      for (; line_ < t.lines.size(); ++line_) {
        const line& l = t.lines[line_];
        if (!end &&
            std::any_of(l.begin(), l.end(), [&](const cell& c) { return !results.is_complete(c.index); }))
          return text;
        text += text_of(t, l, results);
      }
      if (std::exchange(opened_, false)) text += footer(t);
    }
    return text;
  }

 private:
  struct cell {
    std::size_t index;
    std::size_t contender;
  };

  using line = std::vector<cell>;  ///< Its placements.

  struct table {
    std::string title;
    std::vector<line> lines{};
  };

  [[nodiscard]] std::string title_of(const plan::comparison& compared,
                                     const plan::planned_contender& m) const {
    std::vector<std::string> parts{concat(m.runs->transport_name(), " ", m.label), compared.topology.name,
                                   compared.binding.name, std::string(name_of(compared.mode)),
                                   concat(name_of(compared.buffers), " buffers")};
    for (const std::string& variation : compared.variations()) parts.push_back(variation);
    return concat(compared.collective->name, "\n# ", model::marked_unless(validated(compared), join(parts)));
  }

  static std::string program_name(const table& t) {
    const std::string collective = t.title.substr(0, t.title.find('\n'));
    const bool one_word = collective.starts_with("all_to_all") || collective == "send_recv";
    return concat(one_word ? plain_name(collective) : collective, "_perf");
  }

  static std::string start_of(const plan::comparison& compared) {
    const shape& s = compared.call;
    const bool as_in_file = s.traffic != nullptr && !s.traffic->scales();
    return fmt::format("{:>12}  {:>12}  {:>8}  {:>6}  {:>6}", compared.bytes(), as_in_file ? 0 : s.count,
                       info(s.type).nccl_tests_name, name_of(s.op),
                       compared.collective->rooted ? s.root : -1);
  }

  /// With as many of two decimals as fit.
  static std::string fitted(double value, std::size_t width) {
    for (int decimals = 2; decimals >= 0; --decimals) {
      if (std::string text = fmt::format("{:.{}f}", value, decimals); text.size() <= width) return text;
    }
    return fmt::format("{:.{}e}", value, width > 6 ? 1 : 0);
  }

  static std::string half(std::string_view time, std::string_view algbw, std::string_view busbw,
                          std::string_view wrong) {
    return fmt::format("  {:>7}  {:>6}  {:>6}  {:>6}", time, algbw, busbw, wrong);
  }

  [[nodiscard]] bool validated(const plan::comparison& compared) const {
    return request_->validated() && compared.collective->checked;
  }

  [[nodiscard]] bool validated(const table& t) const {
    return validated(comparisons_[t.lines.front()[0].index]);
  }

  [[nodiscard]] std::string header(const table& t) const {
    std::string text = concat(
        "# Collective test starting: ", program_name(t), t.title.substr(t.title.find('\n')),
        "\n# nThread 1 nGpus 1 minBytes ", comparisons_[t.lines.front()[0].index].bytes(), " maxBytes ",
        comparisons_[t.lines.back()[0].index].bytes(), " agg iters: ", request_->method.calling.together,
        " validation: ", validated(t) ? request_->method.checks : 0,
        " graph: ", request_->method.calling.replays, "\n#\n# Using devices\n");
    for (std::size_t rank = 0; rank < facts_->host_of_rank.size(); ++rank) {
      text += fmt::format("#  Rank {:>2} Group  0 Pid {:>6} on {:>10} {}\n", rank,
                          facts_->process_of_rank[rank], facts_->host_of_rank[rank],
                          facts_->gpu_of_rank.empty() ? "cpus " + facts_->cpus_of_rank[rank]
                                                      : facts_->gpu_slot_of_rank[rank]);
    }
    const std::string names = half("time", "algbw", "busbw", "#wrong");
    const std::string units = half("(us)", "(GB/s)", "(GB/s)", "");
    return text +
           fmt::format(
               "#\n#{:>72}{:>31}\n# {:>10}  {:>12}  {:>8}  {:>6}  {:>6}{}{}{}\n# {:>10}  {:>12}{:26}{}{}\n",
               "out-of-place", "in-place", "size", "count", "type", "redop", "root", names, names,
               request_->output.timestamps ? fmt::format("{:>21}", "timestamp") : "", "(B)", "(elements)", "",
               units, units);
  }

  std::string text_of(const table& t, const line& l, const result_store& results) {
    // A number that was not measured is none: nan, which parsers of floats read.
    std::array<std::string, 2> halves{half("nan", "nan", "nan", "N/A"), half("nan", "nan", "nan", "N/A")};
    std::optional<std::string> when;
    for (const cell& c : l) {
      if (results.of(c.index).empty()) continue;
      const model::result r = model::representative(results.of(c.index)[c.contender]);
      if (r.ended == model::case_status::skipped) continue;
      std::string& figures = halves[static_cast<std::size_t>(comparisons_[c.index].call.place)];
      when = r.timestamp;
      if (r.ended == model::case_status::wrong) {
        figures = half("nan", "nan", "nan", "1");
        ++wrong_;
        continue;
      }
      figures = half(fitted(r.time() * 1e6, 7), fitted(r.algbw() / 1e9, 6), fitted(r.busbw() / 1e9, 6),
                     r.validated ? "0" : "N/A");
      busbw_.push_back(r.busbw() / 1e9);
    }
    if (!when) return {};
    return concat(std::exchange(opened_, true) ? "" : header(t), start_of(comparisons_[l[0].index]),
                  halves[0], halves[1],
                  when->empty() ? "" : concat("  ", when->substr(0, 10), " ", when->substr(11, 8)), "\n");
  }

  std::string footer(const table& t) {
    const std::size_t wrong = std::exchange(wrong_, 0);
    const std::vector<double> busbw = std::exchange(busbw_, {});
    return fmt::format(
        "# Out of bounds values : {} {}\n# Avg bus bandwidth    : {:g} \n#\n# Collective test concluded: "
        "{}\n\n",
        wrong, wrong == 0 ? model::marked_unless(validated(t), "OK") : "FAILED",
        busbw.empty() ? 0 : stats::mean(busbw), program_name(t));
  }

  std::span<const plan::comparison> comparisons_;
  const output_request* request_;
  const model::job_facts* facts_;
  std::vector<table> tables_;
  std::size_t table_ = 0;
  std::size_t line_ = 0;
  bool opened_ = false;
  std::size_t wrong_ = 0;
  std::vector<double> busbw_;
};

}  // namespace collbench::detail::output
