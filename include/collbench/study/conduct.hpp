// Runs the launches that a study's folder still lacks.
#pragma once

#include <collbench/platform/anonymizer.hpp>
#include <collbench/results/caveats.hpp>
#include <collbench/results/figures.hpp>
#include <collbench/study/folder.hpp>
#include <collbench/study/launchers.hpp>
#include <set>

namespace collbench::detail {

/// Why a setting cannot have had an effect, by a launch's provenance and its output; empty if it can.
inline std::string why_without_effect(const std::string& variable, const std::string& value,
                                      const nlohmann::json& provenance, const std::string& output) {
  for (const nlohmann::json& shared : provenance.at("environments")) {
    const auto in = [&](const char* section) {
      return shared.contains(section) ? shared[section].value(variable, std::string(unset))
                                      : std::string(unset);
    };
    // A launcher may put a library of its own before the preloaded ones.
    const bool arrived = variable == "LD_PRELOAD"
                             ? value == unset || in("settings").find(value) != std::string::npos
                             : in("settings") == value;
    if (!arrived)
      return concat("ranks ", shared.at("ranks").get<std::string>(), " got '", in("settings"), "' for '",
                    value, "'");
    if (in("unread") != unset) return in("unread");
  }
  // UCX lists the variables that it does not know when its first worker starts.
  for (const std::string& line :
       variable.starts_with("UCX_") ? split(output, '\n') : std::vector<std::string>{}) {
    const std::size_t unused = line.find("unused env");
    for (const std::string& word : split(unused == std::string::npos ? "" : line.substr(unused), ' ')) {
      if (contains(split(join(split(word, ';'), ","), ','), variable)) return "UCX does not know that name";
    }
  }
  return {};
}

inline std::uint64_t digest_of_file(const std::string& path) {
  return std::hash<std::string>{}(read_text_file(path, 4_GiB));
}

/// The traffic matrices and preloaded libraries that a plan names.
inline std::vector<std::string> input_files_of(const study_plan& plan) {
  std::string names;
  for (std::size_t i = 0; i < plan.args.size(); ++i) {
    if (plan.args[i].starts_with("--traffic="))
      names += "," + plan.args[i].substr(plan.args[i].find('=') + 1);
    if (i != 0 && plan.args[i - 1] == "--traffic") names += "," + plan.args[i];
  }
  for (const axis& a : plan.axes) {
    if (a.variable() == "LD_PRELOAD") names += "," + join(a.values, ",");
  }
  std::vector<std::string> paths;
  for (const std::string& name : split(join(split(names, ':'), ","), ',')) {
    const std::filesystem::path path = std::filesystem::path(plan.directory) / name;
    if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) paths.push_back(path);
  }
  return paths;
}

class conductor {
 public:
  conductor(const study_plan& plan, study_folder& folder)
      : plan_(&plan), folder_(&folder), commands_(plan, children_) {}

  /// Returns whether the study is complete.
  bool run() {
    std::uint64_t files = 0;
    for (const auto& paths : {commands_.programs(), input_files_of(*plan_)}) {
      for (const std::string& path : paths) files = mix(files, digest_of_file(path));
    }
    // A study's folder may move, and its plan with it.
    study_plan anywhere = *plan_;
    anywhere.directory.clear();
    folder_->open_to_run(plan_->anonymize ? anonymous(anywhere) : *plan_,
                         {mix_text(0, dumped(anywhere)), files});
    const std::vector<std::size_t> order = plan_->order();
    std::vector<bool> done(order.size());
    for (const launch_record& record : folder_->records()) {
      done[record.launch] = true;
      seconds_ += record.seconds;
    }
    for (std::size_t launch = 0; launch < order.size(); ++launch) {
      if (!done[launch] && !perform(launch, plan_->configuration_at(order[launch]), order.size()))
        return false;
    }
    return true;
  }

 private:
  [[nodiscard]] study_plan anonymous(study_plan plan) const {
    for (std::string& word : plan.args) word = word.starts_with("--benchmark_filter=") ? word : hide_(word);
    plan.launcher.resize(std::min<std::size_t>(plan.launcher.size(), 1));
    for (std::string& word : plan.launcher) word = hide_(word);
    for (axis& a : plan.axes) {
      std::set<std::string> seen;
      for (std::string& value : a.values) {
        value = hide_(value);
        if (!seen.insert(value).second) seen.insert(value += concat("#", seen.size() + 1));
      }
    }
    return plan;
  }

  bool perform(std::size_t launch, const configuration& chosen, std::size_t all) {
    const std::string results = folder_->file_of(launch, "json");
    const std::string log = folder_->file_of(launch, "log");
    ended_child ended;
    // A study can be killed between a launch's end and its line in the journal.
    if (!is_complete(results)) {
      std::filesystem::remove(results);
      const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
      if (output < 0) throw error(concat("cannot write ", log, ": ", std::strerror(errno)));
      ended = children_.run(commands_.of(chosen, results), output, plan_->timeout);
      close(output);
      if (ended.interrupted) return false;
    }
    const launch_record record = record_of(launch, chosen, ended);
    // A launcher's own messages name hosts and paths.
    if (plan_->anonymize) std::filesystem::remove(log);
    folder_->add(record);
    require_some_use(record);
    seconds_ += record.seconds;
    const std::size_t finished = folder_->records().size();
    fmt::print(stderr, "[{}/{}] {}{}{}: {}; {} left\n", finished, all,
               counted(std::stoul(chosen.of("ranks")), "rank"), chosen.label().empty() ? "" : ", ",
               chosen.label(),
               record.failure.empty() ? fmt::format("{:.1f} s", record.seconds) : "FAILED: " + record.failure,
               duration_text(seconds_ / static_cast<double>(finished) * static_cast<double>(all - finished)));
    return true;
  }

  /// Arguments that every configuration has refused would be refused in every further launch.
  void require_some_use(const launch_record& latest) const {
    const auto refused = [](const launch_record& r) { return split(r.failure, ':')[0] == "status 2"; };
    const std::vector<launch_record>& all = folder_->records();
    if (all.size() >= plan_->configurations() && std::all_of(all.begin(), all.end(), refused))
      throw usage_error(concat("the program ended with ", latest.failure, latest.skipped.empty() ? "" : "\n",
                               join(latest.skipped, "\n")));
  }

  static std::string duration_text(double seconds) {
    return seconds < 100    ? fmt::format("{:.0f} s", seconds)
           : seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                            : fmt::format("{:.1f} h", seconds / 3600);
  }

  static std::optional<results_file> results_in(const std::string& path) {
    try {
      return results_file::read(path);
    } catch (const usage_error&) {
      return std::nullopt;
    }
  }

  static bool is_complete(const std::string& path) {
    const std::optional<results_file> file = results_in(path);
    return file && file->completed;
  }

  static std::string start_of(const std::string& path) {
    std::string text(1_MiB, '\0');
    std::ifstream file(path);
    file.read(text.data(), std::ssize(text));
    text.resize(static_cast<std::size_t>(file.gcount()));
    return text;
  }

  /// collbench's own message, or else the first line with words in it.
  static std::string complaint_in(const std::string& output) {
    const std::size_t ours = output.find("collbench: ");
    const std::size_t at =
        ours != std::string::npos ? ours + 11 : std::min(output.find_first_not_of("-= \n"), output.size());
    std::size_t end = output.find('\n', at);
    if (end != std::string::npos && end != 0 && output[end - 1] == ':') end = output.find('\n', end + 1);
    std::vector<std::string> words =
        split(join(split(output.substr(at, std::min<std::size_t>(end - at, 600)), '\n'), " "), ' ');
    std::erase(words, "");
    return join(words, " ");
  }

  [[nodiscard]] launch_record record_of(std::size_t launch, const configuration& chosen,
                                        const ended_child& ended) const {
    launch_record record{
        .launch = launch, .failure = {}, .seconds = ended.seconds, .without_effect = {}, .rows = {}};
    const std::string output = start_of(folder_->file_of(launch, "log"));
    const std::optional<results_file> file = results_in(folder_->file_of(launch, "json"));
    if (ended.timed_out) {
      record.failure = fmt::format("it hung, and was ended after {:g} s", plan_->timeout);
    } else if (!file || file->status != 0 || ended.status != 0) {
      record.failure = concat("status ", ended.status, ": ", complaint_in(output));
    }
    if (plan_->anonymize)
      record.failure =
          ended.timed_out || record.failure.empty() ? record.failure : concat("status ", ended.status);
    if (!file) return record;
    const nlohmann::json& ranks = file->ours().at("ranks");
    if (concat(ranks.size()) != chosen.of("ranks"))
      return {launch, concat("it ran on ", counted(ranks.size(), "rank")), ended.seconds, {}, 0, 1, {}};
    record.rows = launch_rows(*file);
    record.caveats = caveats_of(*file);
    if (std::any_of(file->cases.begin(), file->cases.end(), [](const stored_case& c) {
          return c.measured.ended == fate::measured &&
                 c.measured.bound.of(c.measured.busbw()) == plausibility::impossible;
        }))
      record.caveats.emplace_back("A bandwidth was IMPOSSIBLE, being above its ceiling.");
    record.skipped = file->skipped;
    for (const nlohmann::json& rank : ranks)
      record.placement = mix_text(record.placement, dumped({rank.at("host"), rank.at("cpus")}));
    record.hosts = file->host_count();
    for (const auto& [along, value] : chosen.choices) {
      if (along->variable().empty()) continue;
      const std::string reason = why_without_effect(
          along->variable(), plan_->anonymize ? hide_(value) : value, file->ours().at("provenance"), output);
      if (!reason.empty()) record.without_effect[along->name] = reason;
    }
    return record;
  }

  const study_plan* plan_;
  study_folder* folder_;
  child_runner children_;
  launch_commands commands_;
  anonymizer hide_;
  double seconds_ = 0;
};

}  // namespace collbench::detail
