// Reads a results file.
#pragma once

#include <collbench/detail/model/row.hpp>
#include <collbench/detail/util/json_stream.hpp>
#include <collbench/detail/util/secrets.hpp>
#include <collbench/detail/util/text_file.hpp>
#include <deque>
#include <set>
#include <unordered_map>

namespace collbench::detail::model {

inline constexpr std::size_t longest_results = 1_GiB;

struct stored_case {
  std::string name;
  result measured;
};

/// Keeps cases in their order, and lets one repetition stand for each.
class case_collector {
 public:
  void add(std::string name, result measured) {
    const auto [entry, added] = index_of_.try_emplace(name, cases_.size());
    if (added) {
      cases_.push_back({std::move(name), std::move(measured)});
    } else {
      repetitions_[entry->second].push_back(std::move(measured));
    }
  }

  [[nodiscard]] bool has(const std::string& name) const { return index_of_.contains(name); }

  std::deque<stored_case> take() {
    for (auto& [index, others] : repetitions_) {
      others.push_back(cases_[index].measured);
      cases_[index].measured = representative(others);
    }
    return std::move(cases_);
  }

 private:
  std::deque<stored_case> cases_;
  std::unordered_map<std::string, std::size_t> index_of_;
  std::map<std::size_t, std::vector<result>> repetitions_;
};

struct results_file {
  nlohmann::json context;
  std::deque<stored_case> cases;  ///< Measured or wrong. Plain BENCHMARK()s are left out.
  bool completed = false;
  int status = 1;
  std::string reason;
  std::vector<std::string> skipped{};  ///< A sentence for each reason.

  [[nodiscard]] const nlohmann::json& ours() const { return context.at("collbench"); }

  /// Of each rank.
  [[nodiscard]] std::vector<std::string> hosts() const {
    std::vector<std::string> names;
    for (const nlohmann::json& rank : ours().at("ranks")) names.push_back(rank.value("host", ""));
    return names;
  }

  [[nodiscard]] int host_count() const {
    const std::vector<std::string> names = hosts();
    return static_cast<int>(std::set(names.begin(), names.end()).size());
  }

  static results_file read(const std::string& path) {
    return from_text(path, read_text_file(path, longest_results));
  }

  static results_file from_text(const std::string& path, std::string_view text) {
    nlohmann::json all;
    case_collector cases;
    try {
      stream_json(
          text, "benchmarks", all,
          [&](const nlohmann::json& row) {
            // A file whose keys were sorted has its context last.
            if (all.contains("context")) require_known_format(path, all);
            take(row, cases);
          },
          path);
      require_known_format(path, all);
      const nlohmann::json& run = all.at("collbench_run");
      results_file file{all.at("context"), cases.take(),     run.at("completed"),
                        run.at("status"),  run.at("reason"), skipped_in(run)};
      if (!file.ours().at("ranks").is_array()) throw usage_error(path + " does not list its ranks");
      hide_secrets(file.context);
      for (stored_case& each : file.cases)
        each.measured.validated = each.measured.validated && file.ours().value("validated", true);
      return file;
    } catch (const nlohmann::json::exception& e) {
      throw usage_error(concat(path, " is damaged or cut short: ", e.what()));
    }
  }

 private:
  static void require_known_format(const std::string& path, const nlohmann::json& all) {
    if (all.contains("collbench_findings"))
      throw usage_error(path +
                        " holds the findings of --check-only, which times nothing; name a timed run's file");
    if (!all.contains("context") || !all["context"].contains("collbench_format"))
      throw usage_error(path + " is JSON, but not collbench's: it has no context.collbench_format");
    if (const int format = all["context"]["collbench_format"]; format > results_format)
      throw usage_error(
          concat(path, " has format ", format, ", which is newer than this collbench's ", results_format));
  }

  /// Earlier releases knew fewer names for secrets, and stored the others' values.
  static void hide_secrets(nlohmann::json& facts) {
    for (const auto& fact : facts.items()) {
      nlohmann::json& value = fact.value();
      if (value.is_string()) {
        value = value_to_store(fact.key(), value.get<std::string>());
      } else if (value.is_array() && fact.key() == "command") {
        value = arguments_to_store(value.get<std::vector<std::string>>());
      } else if (value.is_structured()) {
        hide_secrets(value);
      }
    }
  }

  static std::vector<std::string> skipped_in(const nlohmann::json& run) {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const nlohmann::json& each : run.value("skipped", nlohmann::json::array()))
      by_reason[each.at("reason")].push_back(each.at("name"));
    std::vector<std::string> sentences;
    sentences.reserve(by_reason.size());
    for (const auto& [why, names] : by_reason)
      sentences.push_back(concat("Skipped ", names[0],
                                 names.size() == 1 ? "" : concat(" and ", names.size() - 1, " more"), ": ",
                                 why, "."));
    return sentences;
  }

  static void take(const nlohmann::json& row, case_collector& cases) {
    const std::string name = row.at("run_name");
    // The median of the repetitions counts only where they themselves were not written.
    const std::string aggregate = row.value("aggregate_name", "");
    if (row.value("error_occurred", false) ||
        (row.contains("p50_lo") && (aggregate.empty() || (aggregate == "median" && !cases.has(name)))))
      cases.add(name, stored_result(row));
  }
};

}  // namespace collbench::detail::model
