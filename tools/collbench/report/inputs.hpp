// Records from files and folders of any kind.
#pragma once

#include <collbench/detail/model/caveats.hpp>

#include "report/from_log.hpp"
#include "report/from_samples.hpp"
#include "report/from_study.hpp"

namespace collbench::detail {

inline record record_of_results(const std::string& path, std::string text) {
  model::results_file file = model::results_file::from_text(path, std::exchange(text, {}));
  record_builder builder(path);
  const int world = builder.built.note_hosts(file);
  for (; !file.cases.empty(); file.cases.pop_front()) {
    model::result& measured = file.cases.front().measured;
    builder.built.launches = std::max(builder.built.launches, measured.launch_times.size());
    if (const std::string note = model::stand_in_note(measured.key, measured.chosen); !note.empty())
      add_once(file.skipped, note);
    builder.add("", world, std::move(measured));
  }
  if (!file.completed) builder.built.flags.push_back("The run did not complete: " + file.reason);
  for (const std::string& caveat : model::caveats_of(file)) builder.built.flags.push_back(caveat);
  builder.built.notes = file.skipped;
  builder.built.context = std::move(file.context);
  return builder.finish();
}

inline record record_of_text(const std::string& path, std::string text, const log_hints& hints,
                             const ceiling_source& ceilings) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.starts_with("\x1F\x8B"))
    throw usage_error(path +
                      (text[0] == '\x1F' ? " is compressed; unpack it" : " is UTF-16; save it as UTF-8"));
  const std::string_view start =
      std::string_view(text).substr(std::min(text.find_first_not_of(" \t\r\n\xEF\xBB\xBF"), text.size()));
  const bool is_json = start.starts_with('{');
  if (is_json && (mentions(text, "\"benchmarks\"") || !mentions(text, "\"nccl_version\"")))
    return record_of_results(path, std::move(text));
  if (!is_json && mentions(text, "\"collbench_format\""))
    throw usage_error(path + " has text before its JSON; delete that");
  if (!is_json && mentions(text, "# collbench ") && mentions(text, "; medians "))
    throw usage_error(
        path + " is collbench's table, whose times are not nccl-tests'; name a file from --benchmark_out");
  try {
    return log_importer(path, hints, ceilings)
        .import(is_json ? std::vector{read_nccl_tests_json(text)} : runs_in_log(text));
  } catch (const usage_error& e) {
    throw usage_error(concat(path, ": ", e.what()));
  }
}

/// Leaves of each path its last part, unless that is another's too.
inline void shorten_names(std::vector<record>& records) {
  const auto last_part = [](const record& r) {
    return (std::filesystem::path(r.name) / "").parent_path().filename().string();
  };
  std::map<std::string, int> uses;
  for (const record& r : records) ++uses[last_part(r)];
  for (record& r : records) {
    const nlohmann::json name = uses[last_part(r)] == 1 ? last_part(r) : r.name;
    r.name = as_one_line(nlohmann::json::parse(model::json_text(name)));
  }
}

/// A file of raw samples adds to the results of its run.
inline std::vector<record> read_records(const std::vector<std::string>& paths, const log_hints& hints,
                                        const ceiling_source& ceilings = {}) {
  std::vector<record> records;
  std::vector<std::pair<std::string, std::string>> samples;
  for (const std::string& path : paths) {
    const bool is_folder = std::filesystem::is_directory(path);
    std::string text = is_folder ? "" : read_text_file(path, model::longest_results);
    if (is_samples_file(text)) {
      samples.emplace_back(path, std::move(text));
      continue;
    }
    records.push_back(is_folder ? record_of_study(path)
                                : record_of_text(path, std::move(text), hints, ceilings));
    if (records.back().all.empty())
      throw usage_error(concat(path, " has no rows. ", join(records.back().flags, " ")));
  }
  for (const auto& [path, text] : samples) add_samples(path, text, records);
  shorten_names(records);
  return records;
}

}  // namespace collbench::detail
