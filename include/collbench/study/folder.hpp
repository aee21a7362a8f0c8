// A study's folder: its plan, each launch's results and output, and a journal with a line for each launch.
#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <collbench/results/results_file.hpp>
#include <collbench/study/plan.hpp>
#include <filesystem>
#include <thread>

namespace collbench::detail {

inline constexpr int study_format = 1;

/// What the journal keeps of a case. A wrong one has no time.
struct launch_row {
  std::string name;
  int ranks = 0;
  double time = 0;
  double error = 0;    ///< The reach of its interval, as a share of the time.
  double speedup = 0;  ///< Over its baseline; 0 outside a comparison.
  std::string chosen{};
  double bus_factor = 1;
  double ceiling = 0;
  core_state cores{};
  std::optional<overlap_figures> overlap{};
};

inline std::vector<launch_row> launch_rows(const results_file& file) {
  std::vector<launch_row> rows;
  rows.reserve(file.cases.size());
  for (const auto& [name, r] : file.cases) {
    const auto& c = r.estimate.against_baseline;
    rows.push_back({name, r.ranks, r.time(), r.estimate.time.relative_error(),
                    c                    ? c->speedup
                    : r.baseline.empty() ? 0
                                         : 1,
                    r.chosen, r.bus_factor, r.bound.rate, r.cores, r.overlap});
  }
  return rows;
}

struct launch_record {
  std::size_t launch = 0;
  std::string failure;  ///< Empty if it ran to its end.
  double seconds = 0;
  std::map<std::string, std::string> without_effect;  ///< By axis, why.
  std::uint64_t placement = 0;                        ///< A digest of the ranks' hosts and CPUs.
  int hosts = 1;
  std::vector<launch_row> rows;
  std::vector<std::string> caveats{};
  std::vector<std::string> skipped{};
};

inline std::string dumped(const nlohmann::json& value, int indent = -1) {
  return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Written beside its place and then moved there, so that it is whole or absent.
inline void write_whole(const std::filesystem::path& path, const std::string& text) {
  const std::string draft = path.string() + ".part";
  if (!(std::ofstream(draft) << text << std::flush))
    throw error(concat("cannot write ", draft, ": ", std::strerror(errno)));
  std::filesystem::rename(draft, path);
}

/// Throws if writing `path` would destroy a part of a study.
inline void require_no_part_of_a_study(const std::string& path) {
  std::error_code absent;
  const std::filesystem::path file = std::filesystem::canonical(path, absent);
  const std::filesystem::path folder = file.parent_path();
  const bool is_launch = folder.filename() == "launches";
  if ((is_launch || file.filename() == "study.json" || file.filename() == "journal.jsonl") &&
      std::filesystem::exists((is_launch ? folder.parent_path() : folder) / "journal.jsonl", absent))
    throw usage_error(path + " is part of a study, and would be overwritten");
}

class study_folder {
 public:
  explicit study_folder(const std::string& path) : path_(std::filesystem::absolute(path)) {}
  study_folder(const study_folder&) = delete;
  study_folder& operator=(const study_folder&) = delete;

  ~study_folder() {
    if (journal_ >= 0) close(journal_);
  }

  [[nodiscard]] std::string file(std::string_view name) const { return path_ / name; }
  [[nodiscard]] std::string file_of(std::size_t launch, std::string_view ending) const {
    return file(fmt::format("launches/{:06}.{}", launch, ending));
  }
  [[nodiscard]] const study_plan& plan() const { return plan_; }
  [[nodiscard]] const std::vector<launch_record>& records() const { return records_; }

  /// The context of a launch of the first configuration that has one; null if none has.
  [[nodiscard]] nlohmann::json first_context() const {
    const std::vector<std::size_t> order = plan_.order();
    const launch_record* first = nullptr;
    for (const launch_record& record : records_) {
      if (!record.rows.empty() && (first == nullptr || order[record.launch] < order[first->launch]))
        first = &record;
    }
    return first == nullptr ? nlohmann::json() : results_file::read(file_of(first->launch, "json")).context;
  }

  void open_to_read() {
    try {
      const nlohmann::json about = read_about();
      plan_ = about.at("plan");
      plan_.require_sound();
      read_journal();
    } catch (const nlohmann::json::exception& e) {
      throw usage_error(concat(path_.string(), " is not a whole study: ", e.what()));
    }
  }

  /// Starts the study, or takes up where it stopped. `fingerprints` stand for the plan and for the programs.
  void open_to_run(const study_plan& to_store, const std::array<std::uint64_t, 2>& fingerprints) {
    std::filesystem::create_directories(path_);
    const auto foreign = [](const std::filesystem::directory_entry& e) {
      return !contains({"journal.jsonl", "study.json.part"}, e.path().filename().string());
    };
    const bool is_new = !std::filesystem::exists(file("study.json"));
    if (is_new && std::any_of(std::filesystem::directory_iterator(path_), {}, foreign))
      throw usage_error(path_.string() + " holds other files; give the study a folder of its own");
    lock();
    if (!std::filesystem::exists(file("study.json")))
      write_whole(file("study.json"), dumped({{"collbench_study_format", study_format},
                                              {"fingerprints", fingerprints},
                                              {"plan", to_store}},
                                             2) +
                                          "\n");
    open_to_read();
    const nlohmann::json stored = read_about().at("fingerprints");
    if (stored.at(0) != fingerprints[0])
      throw usage_error(path_.string() + " holds a study with another plan; give this one another folder");
    if (stored.at(1) != fingerprints[1])
      throw usage_error("the program, or a file that the plan names, has changed since the study in " +
                        path_.string() + " began; give it another folder");
    if (ftruncate(journal_, static_cast<off_t>(whole_bytes_)) != 0)
      throw error("cannot write " + file("journal.jsonl"));
    std::filesystem::create_directories(file("launches"));
  }

  /// A row's name is spelt out once, and then stands as its number.
  void add(const launch_record& record) {
    nlohmann::json line{{"launch", record.launch},
                        {"failure", record.failure},
                        {"seconds", record.seconds},
                        {"without_effect", record.without_effect},
                        {"placement", record.placement},
                        {"hosts", record.hosts},
                        {"caveats", record.caveats},
                        {"skipped", record.skipped},
                        {"new_names", nlohmann::json::array()},
                        {"rows", nlohmann::json::array()}};
    for (const launch_row& row : record.rows) {
      const auto [entry, added] = number_of_.try_emplace(row.name, number_of_.size());
      if (added) line["new_names"].push_back(row.name);
      line["rows"].push_back({entry->second, row.ranks, row.time, row.error, row.speedup, row.chosen,
                              row.bus_factor, row.ceiling, row.cores.latency, row.cores.step});
      if (const auto& o = row.overlap) line["rows"].back().push_back({o->share, o->computing, o->both});
    }
    const std::string text = dumped(line) + "\n";
    if (write(journal_, text.data(), text.size()) != std::ssize(text))
      throw error(concat("cannot write ", file("journal.jsonl"), ": ", std::strerror(errno)));
    records_.push_back(record);
  }

 private:
  [[nodiscard]] nlohmann::json read_about() const {
    nlohmann::json about = nlohmann::json::parse(read_text_file(file("study.json"), 64_MiB));
    if (const int format = about.at("collbench_study_format"); format > study_format)
      throw usage_error(concat(path_.string(), " has format ", format,
                               ", which is newer than this collbench's ", study_format));
    return about;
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

  /// A last line without its end is from a study that was killed while writing it.
  void read_journal() {
    std::ifstream journal(file("journal.jsonl"));
    std::vector<std::string> names;
    for (std::string text; std::getline(journal, text) && !journal.eof(); whole_bytes_ += text.size() + 1) {
      const nlohmann::json line = nlohmann::json::parse(text);
      for (const nlohmann::json& name : line.at("new_names"))
        number_of_.emplace(names.emplace_back(name), number_of_.size());
      launch_record& record =
          records_.emplace_back(launch_record{line.at("launch"),
                                              line.at("failure"),
                                              line.at("seconds"),
                                              line.at("without_effect"),
                                              line.at("placement"),
                                              line.at("hosts"),
                                              {},
                                              line.value("caveats", std::vector<std::string>{}),
                                              line.value("skipped", std::vector<std::string>{})});
      for (const nlohmann::json& row : line.at("rows")) {
        if (row.at(0) >= names.size())
          throw usage_error(file("journal.jsonl") + " is damaged: a row has no name");
        record.rows.push_back({names[row.at(0)],
                               row.at(1),
                               row.at(2),
                               row.at(3),
                               row.at(4),
                               row.at(5),
                               row.at(6),
                               row.at(7),
                               {row.at(8), row.at(9)}});
        if (row.size() > 10) record.rows.back().overlap = {row[10].at(0), {}, row[10].at(1), row[10].at(2)};
      }
      if (record.launch >= plan_.launches * plan_.configurations())
        throw usage_error(file("journal.jsonl") + " has a launch that its plan does not");
    }
  }

  std::filesystem::path path_;
  int journal_ = -1;
  study_plan plan_;
  std::vector<launch_record> records_;
  std::map<std::string, std::size_t> number_of_;
  std::size_t whole_bytes_ = 0;
};

}  // namespace collbench::detail
