// Runs the launches that a study's folder still lacks.
#pragma once

#include <collbench/detail/app/launches/folder.hpp>
#include <collbench/detail/app/launches/summary.hpp>
#include <collbench/detail/model/caveats.hpp>
#include <collbench/detail/system/anonymizer.hpp>
#include <collbench/detail/util/figures.hpp>

namespace collbench::detail::app {

/// MurmurHash64A, with the seed that the format of study.json fixes.
[[nodiscard]] inline std::uint64_t digest_of_bytes(std::string_view bytes) {
  constexpr std::uint64_t factor = 0xc6a4a7935bd1e995U;
  const auto fold = [](std::uint64_t x) { return x ^ (x >> 47U); };
  std::uint64_t digest = 0xc70f6907U ^ (bytes.size() * factor);
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    const bool is_whole = bytes.copy(reinterpret_cast<char*>(&word), 8, at) == 8;
    digest = (digest ^ (is_whole ? fold(word * factor) * factor : word)) * factor;
  }
  return fold(fold(digest) * factor);
}

class launch_runner {
 public:
  launch_runner(const launch_series& series, study_folder& folder)
      : series_(&series), plan_(&series.plan), folder_(&folder), commands_(series, children_) {}

  /// Returns whether the study is complete.
  bool run() {
    open_folder();
    const std::vector<std::size_t>& order = series_->schedule.order;
    std::vector<bool> done(order.size());
    for (const launch_record& record : folder_->records()) done[record.launch] = true;
    // A study can be killed between a launch's end and its line in the journal.
    for (std::size_t launch = 0; launch < order.size(); ++launch) {
      if (done[launch] || !is_complete(folder_->file_of(launch, "json"))) continue;
      keep(launch, order[launch], {});
      done[launch] = true;
    }
    if (!conditions_still_hold()) return false;
    for (const launch_record& record : folder_->records()) seconds_ += record.seconds;
    if (const std::size_t reused = folder_->records().size(); reused != 0)
      fmt::print(stderr, "collbench: reused {} of {} launches from the study's folder\n", reused,
                 order.size());
    // With several configurations, this can be known before any launch has shown its contenders.
    say_if_too_few({});
    for (std::size_t launch = 0; launch < order.size(); ++launch) {
      if (!done[launch] && !perform(launch, order[launch], order.size())) return false;
    }
    return true;
  }

 private:
  static nlohmann::json with_axes(const launch_plan& plan, const nlohmann::json& axes) {
    nlohmann::json whole = plan;
    whole["axes"] = axes;
    return whole;
  }

  void open_folder() const {
    std::uint64_t files = 0;
    for (const std::string& path : series_->files)
      files = mix(files, digest_of_bytes(read_text_file(path, 4_GiB)));
    launch_plan stored = *plan_;
    stored.hide_secrets();
    nlohmann::json anywhere = with_axes(stored, series_->axes_without_secrets);
    // Ten bits show that a hidden value has changed, and are too few to confirm a guess at it.
    const std::uint64_t of_secrets =
        anywhere == with_axes(*plan_, series_->given_axes)
            ? 0
            : mix_text(0, model::json_text({series_->given_axes, plan_->args, plan_->launcher})) % 1024;
    // A study's folder may move, and its plan with it.
    anywhere["directory"] = "";
    folder_->open_to_run(with_axes(plan_->anonymize ? anonymous(stored) : stored, series_->stored_axes),
                         {mix_text(of_secrets, model::json_text(anywhere)), files}, series_->schedule.order,
                         series_->filter);
  }

  /// Only the ranks know which settings and libraries they get. So before launches are reused, each program
  /// is started, and ended as soon as it has recorded them. Returns false if that was interrupted.
  [[nodiscard]] bool conditions_still_hold() const {
    std::set<std::string> programs;
    for (std::size_t index = 0; index < folder_->first_launches().size(); ++index) {
      const study_folder::first_launch first = folder_->first_launches()[index];
      if (first.conditions == 0 || !programs.insert(series_->jobs[index].program).second) continue;
      const std::string results = folder_->file("launches/probe.json");
      std::filesystem::remove(results);
      std::optional<model::results_file> file;
      const auto has_recorded = [&] { return file || (file = results_in(results)); };
      const auto [ended, output] =
          children_.run_briefly(commands_.of(index, results), plan_->timeout, has_recorded);
      has_recorded();
      std::filesystem::remove(results);
      if (ended.interrupted) return false;
      if (!file)
        throw usage_error(
            concat("the study's launches are not reused, because the program no longer starts: ",
                   failure_of(ended, series_->filter(output), file)));
      require_same_conditions(folder_->context_of(first.launch), file->context,
                              "the settings or libraries have changed since the study began; restore them, "
                              "or give it another folder");
    }
    return true;
  }

  [[nodiscard]] launch_plan anonymous(launch_plan plan) const {
    plan.directory.clear();
    for (std::string& word : plan.args) word = word.starts_with("--benchmark_filter=") ? word : hide_(word);
    plan.launcher.resize(std::min<std::size_t>(plan.launcher.size(), 1));
    for (std::string& word : plan.launcher) word = hide_(word);
    return plan;
  }

  launch_record keep(std::size_t launch, std::size_t index, const system::ended_child& ended) {
    const std::string log = folder_->file_of(launch, "log");
    const std::string printed = std::filesystem::is_regular_file(log) ? read_text_file(log, 4_GiB) : "";
    const std::string output = series_->filter(printed);
    // A launcher's own messages name hosts and paths.
    if (plan_->anonymize || output != printed) std::filesystem::remove(log);
    if (!plan_->anonymize && output != printed) write_whole(log, output);
    launch_record record = record_of(launch, index, ended, output);
    record.forget_rows_until_tried_again();
    try {
      folder_->add(record);
    } catch (const usage_error&) {
      // Or it would stand in the way when the conditions are restored.
      std::filesystem::remove(folder_->file_of(launch, "json"));
      throw;
    }
    return record;
  }

  bool perform(std::size_t launch, std::size_t index, std::size_t all) {
    const std::string results = folder_->file_of(launch, "json");
    const std::string log = folder_->file_of(launch, "log");
    std::filesystem::remove(results);
    const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output < 0) throw error(concat("cannot write ", log, ": ", std::strerror(errno)));
    const system::ended_child ended = children_.run(commands_.of(index, results), output, plan_->timeout);
    close(output);
    if (ended.interrupted) {
      std::filesystem::remove(log);
      return false;
    }
    const launch_record record = keep(launch, index, ended);
    const configuration_name& name = series_->schedule.configurations[index];
    require_some_use(record);
    seconds_ += record.seconds;
    const std::size_t finished = folder_->records().size();
    fmt::print(stderr, "[{}/{}] {}{}{}: {}; {} left\n", finished, all, counted(name.ranks, "rank"),
               name.label.empty() ? "" : ", ", name.label,
               record.failure.empty() ? fmt::format("{:.1f} s", record.seconds) : "FAILED: " + record.failure,
               duration_text(seconds_ / static_cast<double>(finished) * static_cast<double>(all - finished)));
    if (finished != all && !record.rows.empty() && !std::exchange(knows_contenders_, true))
      say_if_too_few(record.rows);
    return true;
  }

  void say_if_too_few(const std::vector<launch_row>& of_a_launch) {
    const std::size_t needed = launches_for_verdicts(series_->schedule, of_a_launch);
    if (needed <= std::max(plan_->launches, launches_asked_for_)) return;
    launches_asked_for_ = needed;
    fmt::print(stderr,
               "collbench: verdicts on so many contenders take at least {} launches, and this study has {}\n",
               needed, plan_->launches);
  }

  /// Arguments that every configuration has refused would be refused in every further launch.
  void require_some_use(const launch_record& latest) const {
    const auto refused = [](const launch_record& r) { return split(r.failure, ':')[0] == "status 2"; };
    const std::vector<launch_record>& all = folder_->records();
    if (all.size() >= series_->jobs.size() && std::all_of(all.begin(), all.end(), refused))
      throw usage_error(concat("the program ended with ", latest.failure, latest.skipped.empty() ? "" : "\n",
                               join(latest.skipped, "\n")));
  }

  static bool is_complete(const std::string& path) {
    const std::optional<model::results_file> file =
        std::filesystem::exists(path) ? results_in(path) : std::nullopt;
    return file && file->completed;
  }

  /// A full disk takes a launch's message too, so the folder is tried.
  [[nodiscard]] std::string lack_of_room(const std::string& output) const {
    if (std::string said = lack_of_room_in(output); !said.empty()) return said;
    const std::string path = folder_->file("launches/probe.room");
    const bool fits = (std::ofstream(path) << std::string(64_KiB, ' ') << std::flush).good();
    const std::string why = fits ? "" : lack_of_room_in(std::strerror(errno));
    std::filesystem::remove(path);
    return why;
  }

  [[nodiscard]] std::string failure_of(const system::ended_child& ended, const std::string& output,
                                       const std::optional<model::results_file>& file) const {
    if (ended.timed_out) return fmt::format("it hung, and was ended after {:g} s", plan_->timeout);
    const int status = ended.status == 0 && file ? file->status : ended.status;
    std::string complaint = complaint_in(output);
    // Of other messages than a refusal of the arguments, nobody knows which hosts they name.
    if (plan_->anonymize && !complaint.empty())
      complaint = status == 2 && output.find("collbench: ") != std::string::npos ? hide_(complaint)
                  : file                                                         ? ""
                         : "it left no results, and --anonymize leaves out its message";
    const std::string reason = reason_of_failure(status, complaint, file);
    const std::string room = lack_of_room_in(reason).empty() ? lack_of_room(output) : "";
    return concat("status ", status, ": ", room, room.empty() ? "" : "; ", reason);
  }

  [[nodiscard]] launch_record record_of(std::size_t launch, std::size_t index,
                                        const system::ended_child& ended, const std::string& output) const {
    launch_record record{
        .launch = launch, .failure = {}, .seconds = ended.seconds, .without_effect = {}, .rows = {}};
    const std::optional<model::results_file> file = results_in(folder_->file_of(launch, "json"));
    if (ended.timed_out || !file || file->status != 0 || ended.status != 0)
      record.failure = failure_of(ended, output, file);
    if (!file) return record;
    const nlohmann::json& ranks = file->ours().at("ranks");
    if (ranks.size() != series_->jobs[index].ranks)
      return {launch, concat("it ran on ", counted(ranks.size(), "rank")), ended.seconds, {}, 0, 1, {}};
    record.rows = launch_rows(*file);
    record.caveats = model::caveats_of(*file);
    if (std::any_of(file->cases.begin(), file->cases.end(), [](const model::stored_case& c) {
          return c.measured.ended == model::case_status::measured &&
                 c.measured.bound.of(c.measured.busbw()) == model::plausibility::impossible;
        }))
      record.caveats.emplace_back("A bandwidth was IMPOSSIBLE, being above its ceiling.");
    record.skipped = file->skipped;
    for (const nlohmann::json& rank : ranks)
      record.placement = mix_text(record.placement, model::json_text({rank.at("host"), rank.at("cpus")}));
    record.hosts = file->host_count();
    record.conditions = digest_of_conditions(file->context);
    record.without_effect = series_->without_effect(index, *file, output);
    return record;
  }

  const launch_series* series_;
  const launch_plan* plan_;
  study_folder* folder_;
  system::child_runner children_;
  launch_commands commands_;
  system::anonymizer hide_;
  double seconds_ = 0;
  bool knows_contenders_ = false;
  std::size_t launches_asked_for_ = 0;
};

}  // namespace collbench::detail::app
