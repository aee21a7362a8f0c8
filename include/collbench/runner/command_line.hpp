// Options are read with getopt_long, as in nccl-tests. CLI11 would add a third to the compile time of
// every user's program.
#pragma once

#include <fmt/format.h>
#include <getopt.h>

#include <collbench/core/version.hpp>
#include <collbench/fixture/registry.hpp>
#include <collbench/runner/benchmark_flags.hpp>
#include <collbench/runner/values.hpp>
#include <functional>

namespace collbench::detail {

/// Marks the ranks that --ranks or -g started, which get the same options again.
inline constexpr std::string_view relaunch_mark = "--launched-by-collbench";

class command_line {
 public:
  explicit command_line(const registry& entries) : entries_(&entries) {
    describe_what_runs();
    describe_sizes();
    describe_method();
    describe_launch();
  }

  options parse(const std::vector<std::string>& argv) {
    o_.program = argv.front();
    std::vector<std::string> ours;
    std::vector<std::string> theirs;
    for (const std::string& argument : argv)
      (is_benchmark_flag(argument) ? theirs : ours).push_back(argument);
    o_.relaunched = std::erase(ours, relaunch_mark) != 0;
    read(ours);
    o_.benchmark = read_benchmark_flags(theirs);
    if (o_.samples == 0) o_.samples = o_.benchmark.fixed_samples;
    if (o_.gpus != 0 && o_.transports.empty()) o_.transports = {"nccl"};
    refuse_contradictions();
    return o_;
  }

 private:
  using text = const std::string&;
  using reader = std::function<void(text)>;

  void refuse_contradictions() const {
    const bool has_range = o_.min_bytes || o_.max_bytes || o_.step_bytes || o_.step_factor;
    if (has_range && !o_.sizes.empty()) throw usage_error("give either --sizes or -b, -e, -f and -i");
    if (!o_.counts.empty() && !o_.check_only)
      throw usage_error("--counts belongs to --check-only; time sizes with --sizes");
    if (o_.check_only && o_.checks == 0) throw usage_error("--check-only with -c 0 would check nothing");
    if (o_.check_only && !(o_.benchmark.out.empty() && o_.samples_path.empty())) {
      throw usage_error("--check-only times nothing, so it has no results to write to a file");
    }
  }

  struct known_option {
    char letter;
    const char* name;
    reader take;
    bool has_value;
  };

  [[nodiscard]] static int code_of(const known_option& o, std::size_t index) {
    return o.letter != 0 ? o.letter : 256 + static_cast<int>(index);
  }
  [[nodiscard]] static std::string shown(const known_option& o) {
    return o.letter != 0 ? std::string{'-', o.letter} : concat("--", o.name);
  }

  void read(std::vector<std::string>& words) {
    // '-' keeps other words in their order, and ':' tells a missing value from an unknown option.
    std::string letters = "-:";
    std::vector<option> names;
    std::vector<std::string> valid;
    for (const known_option& o : known_) {
      if (o.letter != 0) letters += {o.letter, ':'};
      if (o.letter != 0 && !o.has_value) letters.pop_back();
      names.push_back(
          {o.name, o.has_value ? required_argument : no_argument, nullptr, code_of(o, names.size())});
      valid.push_back(shown(o));
    }
    names.emplace_back();
    valid.emplace_back("--benchmark_*");
    const std::vector<char*> argv = pointers_to(words);
    const int argc = static_cast<int>(words.size());
    optind = 0;
    for (int at = 1, code = 0;
         (code = getopt_long(argc, argv.data(), letters.c_str(), names.data(), nullptr)) != -1; at = optind) {
      const std::string& word = words[static_cast<std::size_t>(at)];
      if (code == ':') throw usage_error(concat(word, " needs a value"));
      if (code == 1) take_collectives(word);
      if (code == '?') throw unknown_name("option", word, valid);
      for (std::size_t i = 0; i < known_.size(); ++i) {
        if (code != code_of(known_[i], i)) continue;
        // getopt_long takes abbreviations, which would break as soon as an option is added.
        if (word.starts_with("--") && split(word, '=')[0] != concat("--", known_[i].name))
          throw unknown_name("option", word, valid);
        take(known_[i], optarg == nullptr ? "" : optarg);
      }
    }
    for (const std::string& word : std::span(words).subspan(static_cast<std::size_t>(optind)))
      take_collectives(word);
  }

  static void take(const known_option& o, text given) {
    try {
      if (given.starts_with("--")) throw usage_error(concat("a value is missing before ", given));
      o.take(given);
    } catch (const usage_error& e) {
      throw usage_error(concat(shown(o), ": ", e.what()));
    }
  }

  void take_collectives(text word) {
    for (const std::string& name : items_of(word)) o_.collectives.push_back(name);
  }

  /// `names` is "name", or "x,name" with a letter. Without a `type` it is a flag.
  [[gnu::noinline]] void value(const char* names, std::string_view type, const char* description,
                               reader take) {
    const char letter = names[1] == ',' ? names[0] : '\0';
    known_.push_back({letter, letter != 0 ? names + 2 : names, std::move(take), !type.empty()});
    const std::string usage =
        concat(letter != 0 ? shown(known_.back()) + ", " : "", "--", known_.back().name, " ", type);
    help_ += fmt::format("  {:<24}{}\n", usage, description);
  }

  /// It may be given several times, and the lists add up.
  void list(const char* names, const char* description, const reader& take_item) {
    value(names, "LIST", description, [take_item](text given) {
      for (const std::string& item : items_of(given)) take_item(item);
    });
  }

  void flag(const char* names, const char* description, bool& target) {
    value(names, "", description, [&target](text) { target = true; });
  }

  [[nodiscard]] std::string help() const {
    std::vector<std::string> algorithms;
    for (const auto& entry : *entries_) {
      for (const auto* entrants : {&entry->chosen, &entry->offered}) {
        for (const entrant_ptr& e : *entrants) add_once(algorithms, e->algorithm);
      }
    }
    return concat("Usage: ", split(o_.program, '/').back(),
                  " [COLLECTIVE...] [options]\n"
                  "Times collective communication, and checks every result.\n",
                  help_, "\nCollectives (all, if none is named): ", join(collective_names(*entries_)),
                  "\nTransports: ", join(transport_names(*entries_)), "\nAlgorithms: ", join(algorithms),
                  ", and the vendors', as ompi:ring or nccl:tree\n\n"
                  "A LIST is separated by commas. K, M and G are powers of 1024.\n"
                  "Google Benchmark's flags work too: --benchmark_out=FILE, --benchmark_filter=REGEX,\n"
                  "--benchmark_repetitions=N, --benchmark_format=json, --benchmark_list_tests and others.\n"
                  "Exit status: 0 all right, 1 failure, 2 bad usage, 3 wrong result, 4 timeout.\n");
  }

  void describe_what_runs() {
    help_ += "\nWhat runs:\n";
    list("transport", "Transports; several are compared [mpi]",
         [this](text v) { o_.transports.push_back(v); });
    list("algorithm", "Algorithms to compare with the first, or all [native]",
         [this](text v) { o_.algorithms.push_back(v); });
    list("topology", "Who communicates [world]", [this](text v) { o_.topologies.push_back(v); });
    list("binding", "Where the ranks run [inherit]", [this](text v) { o_.bindings.push_back(v); });
    list("d,datatype", "i8 to u64, f16, bf16, f32, f64, or all [f32]", [this](text v) {
      same_name(v, "all") ? void(o_.every_type = true) : add_once(o_.types, parse_datatype(v));
    });
    list("o,op", "sum, prod, min, max, or all [sum]", [this](text v) {
      same_name(v, "all") ? void(o_.every_operator = true) : add_once(o_.operators, parse_operator(v));
    });
    list("r,root", "Roots, or all [0]", [this](text v) { add_once(o_.roots, parse_root(v)); });
    list("placement", "out, in [out]", [this](text v) { add_once(o_.placements, parse_placement(v)); });
    flag("check-only", "Time nothing; try awkward counts, roots and group sizes", o_.check_only);
    list("counts", "The element counts for --check-only",
         [this](text v) { add_once(o_.counts, parse_size(v)); });
  }

  void describe_sizes() {
    help_ += "\nSizes [8 to 64M, doubling]:\n";
    value("b,minbytes", "SIZE", "The first size", [this](text v) { o_.min_bytes = parse_size(v); });
    value("e,maxbytes", "SIZE", "The largest size", [this](text v) { o_.max_bytes = parse_size(v); });
    value("f,stepfactor", "N", "Multiply the size by this",
          [this](text v) { o_.step_factor = parse_whole(v, 1, 1_GiB); });
    value("i,stepbytes", "SIZE", "Or add this [1M, given -b and -e]",
          [this](text v) { o_.step_bytes = parse_size(v); });
    list("sizes", "Exactly these sizes", [this](text v) { o_.sizes.push_back(parse_size(v)); });
  }

  void describe_method() {
    help_ += "\nMethod:\n";
    list("mode", "latency, pipelined [latency; on a GPU, pipelined]",
         [this](text v) { add_once(o_.modes, static_cast<timing>(index_of_name("mode", v, timing_names))); });
    list("buffers", "fresh, reused, rotating [fresh]", [this](text v) {
      add_once(o_.buffers, static_cast<buffer_use>(index_of_name("use of buffers", v, buffer_use_names)));
    });
    value("precision", "P", "Sample until the median is known to this [2%]",
          [this](text v) { o_.precision = parse_precision(v); });
    value("budget", "SECONDS", "Or for this long a case [0.05 to 3, as needed]",
          [this](text v) { o_.budget = parse_seconds(v); });
    value("n,iters", "N", "Or take exactly this many samples",
          [this](text v) { o_.samples = parse_whole(v, 1, stats::most_rounds); });
    value("w,warmup_iters", "N", "Warm-up calls [2, or those of 0.5 ms]",
          [this](text v) { o_.warmup_calls = parse_whole(v, 0, stats::most_rounds); });
    value("c,check", "N", "Checked rounds at least; 0 turns validation off [1]",
          [this](text v) { o_.checks = parse_whole(v, 0, stats::most_rounds); });
    value("T,timeout", "SECONDS", "End after this long without progress; 0 for never [60]",
          [this](text v) { o_.timeout = parse_seconds(v); });
    value("seed", "N", "For the inputs and the order of turns [1]",
          [this](text v) { o_.seed = parse_whole(v, 0, SIZE_MAX); });
    value("samples", "FILE", "Save every rank's samples as CSV", [this](text v) { o_.samples_path = v; });
  }

  void describe_launch() {
    help_ += "\nRanks:\n";
    value("ranks", "N", "Start this many ranks", [this](text v) { o_.ranks = parse_int(v, 1); });
    value("g,ngpus", "N", "Start this many NCCL ranks, a GPU each",
          [this](text v) { o_.gpus = parse_int(v, 1); });
    flag("share-gpus", "Let ranks share GPUs: for tests, not for figures", o_.share_gpus);
    value("launcher", "PATH", "The mpiexec to use [the linked MPI's]", [this](text v) { o_.launcher = v; });
    help_ += "\n";
    value("h,help", "", "Print this text", [this](text) { o_.help = help(); });
    value("version", "", "Print the version",
          [this](text) { o_.help = concat("collbench ", version, "\n"); });
  }

  const registry* entries_;
  std::vector<known_option> known_;
  std::string help_;
  options o_;
};

}  // namespace collbench::detail
