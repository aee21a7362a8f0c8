// A study's folder: its plan, each launch's results and output, and a journal with a line for each launch.
#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <collbench/detail/app/launches/conditions.hpp>
#include <collbench/detail/app/launches/plan.hpp>
#include <collbench/detail/app/launches/record.hpp>
#include <collbench/detail/util/output_files.hpp>
#include <filesystem>
#include <thread>

namespace collbench::detail::app {

inline constexpr int study_format = 1;

/// Written beside its place and then moved there, so that it is whole or absent.
inline void write_whole(const std::filesystem::path& path, const std::string& text) {
  const std::string draft = path.string() + ".part";
  if (!(std::ofstream(draft) << text << std::flush))
    throw error(concat("cannot write ", draft, ": ", std::strerror(errno)));
  std::filesystem::rename(draft, path);
}

/// Throws if writing `path` would destroy a part of a study, or of the one that is to begin in `new_study`.
inline void require_no_part_of_a_study(const std::string& path, const std::string& new_study = {}) {
  if (path.empty()) return;
  const std::filesystem::path file = link_target(path);
  const bool is_launch = file.parent_path().filename() == "launches";
  const std::filesystem::path folder = is_launch ? file.parent_path().parent_path() : file.parent_path();
  std::error_code absent;
  if ((is_launch || contains({"study.json", "journal.jsonl", "summary.json"}, file.filename().string())) &&
      (std::filesystem::exists(folder / "journal.jsonl", absent) ||
       std::filesystem::equivalent(folder, new_study, absent)))
    throw usage_error(path + " is part of a study, and would be overwritten");
}

/// A folder that nobody asked to keep.
class temporary_folder {
 public:
  /// Other hosts are more likely to see the present folder than /tmp.
  explicit temporary_folder(const std::filesystem::path& within = std::filesystem::current_path())
      : path_(within / ".collbench-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw error(concat("cannot create ", path_, ": ", std::strerror(errno)));
  }
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;

  ~temporary_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

class study_folder {
 public:
  struct first_launch {
    std::size_t launch = 0;
    std::uint64_t conditions = 0;  ///< 0 while there is none.
  };

  /// `output` is a file of the same command's, which may lie in the folder.
  explicit study_folder(const std::string& path, std::string output = {})
      : path_(std::filesystem::absolute(path)), output_(std::move(output)) {}
  study_folder(const study_folder&) = delete;
  study_folder& operator=(const study_folder&) = delete;

  ~study_folder() {
    if (journal_ >= 0) close(journal_);
  }

  [[nodiscard]] std::string file(std::string_view name) const { return path_ / name; }
  [[nodiscard]] std::string file_of(std::size_t launch, std::string_view ending) const {
    return file(fmt::format("launches/{:06}.{}", launch, ending));
  }
  [[nodiscard]] const std::vector<launch_record>& records() const { return records_; }

  [[nodiscard]] nlohmann::json context_of(std::size_t launch) const {
    return model::results_file::read(file_of(launch, "json")).context;
  }

  /// By configuration, the first launch that recorded its settings and libraries.
  [[nodiscard]] const std::vector<first_launch>& first_launches() const { return first_launches_; }

  /// A field of study.json.
  template <std::default_initializable T>
  [[nodiscard]] T stored(const char* field) const {
    try {
      const nlohmann::json about = parse_json(read_text_file(file("study.json"), 64_MiB), file("study.json"));
      if (const int format = about.at("collbench_study_format"); format > study_format)
        throw usage_error(concat(path_.string(), " has format ", format,
                                 ", which is newer than this collbench's ", study_format));
      return about.at(field).get<T>();
    } catch (const nlohmann::json::exception& e) {
      throw not_whole(e);
    }
  }

  /// `order` has the configuration of each launch.
  void open_to_read(const std::vector<std::size_t>& order, const secret_filter& filter) {
    order_ = order;
    try {
      read_journal(filter);
      for (const launch_record& record : records_) require_like_the_first(record);
    } catch (const nlohmann::json::exception& e) {
      throw not_whole(e);
    }
  }

  /// Starts the study, or takes up where it stopped. `fingerprints` stand for the plan and for the programs.
  void open_to_run(const nlohmann::json& to_store, const std::array<std::uint64_t, 2>& fingerprints,
                   const std::vector<std::size_t>& order, const secret_filter& filter) {
    std::filesystem::create_directories(path_);
    const auto foreign = [this](const std::filesystem::directory_entry& e) {
      return !contains({"journal.jsonl", "study.json.part"}, e.path().filename().string()) &&
             (output_.empty() || !same_file(e.path(), output_));
    };
    const bool is_new = !std::filesystem::exists(file("study.json"));
    if (is_new && std::any_of(std::filesystem::directory_iterator(path_), {}, foreign))
      throw usage_error(path_.string() + " holds other files; give the study a folder of its own");
    lock();
    if (!std::filesystem::exists(file("study.json")))
      write_whole(file("study.json"), model::json_text({{"collbench_study_format", study_format},
                                                        {"fingerprints", fingerprints},
                                                        {"plan", to_store}},
                                                       2) +
                                          "\n");
    const auto before = stored<std::array<std::uint64_t, 2>>("fingerprints");
    if (before[0] != fingerprints[0])
      throw usage_error(path_.string() + " holds a study with another plan; give this one another folder");
    if (before[1] != fingerprints[1])
      throw usage_error("the program, or a file that the plan names, has changed since the study in " +
                        path_.string() + " began; give it another folder");
    open_to_read(order, filter);
    if (ftruncate(journal_, static_cast<off_t>(whole_bytes_)) != 0)
      throw error("cannot write " + file("journal.jsonl"));
    std::filesystem::create_directories(file("launches"));
    std::erase_if(records_, [this](const launch_record& record) {
      if (record.deserves_another_try()) std::filesystem::remove(file_of(record.launch, "json"));
      return record.deserves_another_try();
    });
  }

  /// A row's name is spelt out once, and then stands as its number.
  void add(const launch_record& record) {
    require_like_the_first(record);
    nlohmann::json line{{"launch", record.launch},
                        {"failure", record.failure},
                        {"seconds", record.seconds},
                        {"without_effect", record.without_effect},
                        {"placement", record.placement},
                        {"hosts", record.hosts},
                        {"caveats", record.caveats},
                        {"skipped", record.skipped},
                        {"conditions", record.conditions},
                        {"means", nlohmann::json::array()},
                        {"new_names", nlohmann::json::array()},
                        {"rows", nlohmann::json::array()}};
    for (const launch_row& row : record.rows) {
      const auto [entry, added] = number_of_.try_emplace(row.name, number_of_.size());
      if (added) line["new_names"].push_back(row.name);
      line["rows"].push_back({entry->second, row.ranks, row.time, row.error, row.speedup, row.chosen,
                              row.bus_factor, row.ceiling, row.cores.latency, row.cores.step});
      if (const auto& o = row.overlap) line["rows"].back().push_back({o->share, o->computing, o->both});
      line["means"].push_back({row.mean, row.mixed, row.slower_on_average});
      if (row.error_rms && row.error_max)
        line["errors"][concat(entry->second)] = {*row.error_rms, *row.error_max};
      for (const auto& [name, value] : row.counters) line["counters"][concat(entry->second)][name] = value;
      if (!row.validated) line["validated"] = false;
    }
    const std::string text = model::json_text(line) + "\n";
    // A write that is cut short sets no error.
    errno = ENOSPC;
    if (write(journal_, text.data(), text.size()) != std::ssize(text))
      throw error(concat("cannot write ", file("journal.jsonl"), ": ", std::strerror(errno)));
    records_.push_back(record);
  }

 private:
  [[nodiscard]] usage_error not_whole(const nlohmann::json::exception& e) const {
    return usage_error{concat(path_.string(), " is not a whole study: ", e.what())};
  }

  /// The launcher inherits the lock, so one that a killed study left behind is waited for.
  void lock() {
    journal_ = open(file("journal.jsonl").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (journal_ < 0)
      throw usage_error(concat("cannot write in ", path_.string(), ": ", std::strerror(errno)));
    for (int attempt = 0; flock(journal_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++attempt) {
      if (attempt == 60) throw usage_error("another study is running in " + path_.string());
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  void require_like_the_first(const launch_record& record) {
    if (record.conditions == 0) return;
    const std::size_t configuration = order_[record.launch];
    first_launches_.resize(std::max(first_launches_.size(), configuration + 1));
    first_launch& first = first_launches_[configuration];
    if (first.conditions == 0) first = {record.launch, record.conditions};
    if (first.conditions != record.conditions)
      require_same_conditions(
          context_of(first.launch), context_of(record.launch),
          concat("launches ", first.launch, " and ", record.launch, " in ", path_.string(),
                 " had different settings or libraries, so they are not merged"));
  }

  /// A last line without its end is from a study that was killed while writing it. Of a launch that was tried
  /// again, the last line counts.
  void read_journal(const secret_filter& filter) {
    const std::string path = file("journal.jsonl");
    std::ifstream journal(path);
    std::vector<std::string> names;
    std::vector<std::size_t> place_of(order_.size(), SIZE_MAX);
    for (std::string text; std::getline(journal, text) && !journal.eof(); whole_bytes_ += text.size() + 1) {
      const nlohmann::json line = parse_json(text, path);
      for (const nlohmann::json& name : line.at("new_names"))
        number_of_.emplace(names.emplace_back(name), number_of_.size());
      launch_record record = record_in(line, names);
      if (record.launch >= order_.size()) throw usage_error(path + " has a launch that its plan does not");
      if (!line.contains("conditions")) complete_from_results(record, filter);
      record.forget_rows_until_tried_again();
      std::size_t& place = place_of[record.launch];
      place = std::min(place, records_.size());
      (place == records_.size() ? records_.emplace_back() : records_[place]) = std::move(record);
    }
  }

  [[nodiscard]] launch_record record_in(const nlohmann::json& line,
                                        const std::vector<std::string>& names) const {
    launch_record record{line.at("launch"),
                         line.at("failure"),
                         line.at("seconds"),
                         line.at("without_effect"),
                         line.at("placement"),
                         line.at("hosts"),
                         {},
                         line.value("caveats", std::vector<std::string>{}),
                         line.value("skipped", std::vector<std::string>{}),
                         line.value("conditions", std::uint64_t{0})};
    for (const nlohmann::json& row : line.at("rows")) {
      if (!row.at(0).is_number_unsigned() || row.at(0).get<std::size_t>() >= names.size())
        throw usage_error(file("journal.jsonl") + " is damaged: a row has no name");
      launch_row& added = record.rows.emplace_back(launch_row{names[row.at(0)],
                                                              row.at(1),
                                                              row.at(2),
                                                              row.at(3),
                                                              row.at(4),
                                                              row.at(5),
                                                              row.at(6),
                                                              row.at(7),
                                                              {row.at(8), row.at(9)}});
      if (row.size() > 10) added.overlap = {row[10].at(0), {}, row[10].at(1), row[10].at(2)};
      added.validated = line.value("validated", true);
      read_errors_and_counters(line, concat(row[0].get<std::size_t>()), added);
      if (!line.contains("means")) continue;
      const nlohmann::json& of_mean = line["means"].at(record.rows.size() - 1);
      added.mean = of_mean.at(0);
      added.mixed = of_mean.at(1);
      added.slower_on_average = of_mean.at(2);
    }
    return record;
  }

  /// Few rows have them, so they are listed by the number of the row's name.
  static void read_errors_and_counters(const nlohmann::json& line, const std::string& number,
                                       launch_row& row) {
    if (line.contains("errors") && line["errors"].contains(number)) {
      row.error_rms = line["errors"][number].at(0).get<double>();
      row.error_max = line["errors"][number].at(1).get<double>();
    }
    if (!line.contains("counters") || !line["counters"].contains(number)) return;
    for (const auto& counter : line["counters"][number].items())
      row.counters[as_one_line(counter.key())] = counter.value().get<double>();
  }

  /// The first release's journal has neither conditions nor means, and its messages may quote secrets.
  void complete_from_results(launch_record& record, const secret_filter& filter) const {
    record.failure = filter(record.failure);
    for (auto& [name, reason] : record.without_effect)
      reason = is_secret(name) ? "it did not arrive or was not read" : filter(reason);
    const std::optional<model::results_file> results = results_in(file_of(record.launch, "json"));
    if (!results || record.rows.empty() || results->cases.size() != record.rows.size()) return;
    record.conditions = digest_of_conditions(results->context);
    record.rows = launch_rows(*results);
  }

  std::filesystem::path path_;
  std::string output_;
  int journal_ = -1;
  std::vector<std::size_t> order_;
  std::vector<launch_record> records_;
  std::vector<first_launch> first_launches_;
  std::map<std::string, std::size_t> number_of_;
  std::size_t whole_bytes_ = 0;
};

}  // namespace collbench::detail::app
