// Measures collbench itself. docs/figures.md quotes what this prints.
#include <fmt/format.h>

#include <collbench/detail/plan/groups.hpp>
#include <collbench/detail/plan/topology_choices.hpp>
#include <collbench/detail/stats/summary.hpp>
#include <collbench/detail/util/figures.hpp>
#include <collbench/detail/util/units.hpp>
#include <map>
#include <set>
#include <sstream>

#include "support/results.hpp"

using namespace support;
using namespace collbench;

namespace {

double median_of(const std::vector<double>& values) { return detail::stats::summarise(values).median; }

measured measure_on(int ranks, const std::string& line) {
  measured m = measure(mpiexec(ranks) + program(line));
  if (m.status != 0) throw error(line + " failed: " + m.err);
  return m;
}

const std::string whole_sweep = "collbench all_reduce -b 8 -e 64M -f 2";

double seconds_of_osu(int ranks, const std::string& osu) {
  const finished peer = run(mpiexec(ranks) + words{osu, "-T", "mpi_float", "-m", "8:67108864"});
  if (peer.status != 0) throw error(osu + " failed: " + peer.err);
  return peer.seconds;
}

/// One launch of each, as whole processes. OSU runs once, and counts once for each contender.
void time_to_verdict(int ranks, const std::string& osu) {
  const double theirs = seconds_of_osu(ranks, osu);
  fmt::print("osu_allreduce: {:.2f} s\n", theirs);
  for (const std::string algorithms : {"native", "native,ring", "native,native", "all"}) {
    const measured m = measure_on(ranks, detail::concat(whole_sweep, " --algorithm ", algorithms));
    std::map<std::size_t, bool> decided;
    std::set<std::string> contenders;
    std::map<std::string, std::size_t> verdicts;
    double converged = 0;
    for (const auto& row : m.rows()) {
      contenders.insert(row["algorithm"].get<std::string>());
      converged += row["converged"].get<double>();
      if (!row.contains("verdict")) continue;
      ++verdicts[row["verdict"]];
      bool& all = decided.try_emplace(row["bytes"].get<std::size_t>(), true).first->second;
      all = all && row["verdict"] != "undecided";
    }
    fmt::print("{}: {:.2f} s, {:.2f} times as fast as {} of OSU; {} of {} rows within ±2%", algorithms,
               m.seconds, theirs * static_cast<double>(contenders.size()) / m.seconds,
               detail::counted(contenders.size(), "run"), converged, m.rows().size());
    if (!decided.empty())
      fmt::print("; all verdicts at {} of {} sizes",
                 std::count_if(decided.begin(), decided.end(), [](const auto& size) { return size.second; }),
                 decided.size());
    for (const auto& [verdict, rows] : verdicts) fmt::print(", {} {}", rows, verdict);
    fmt::print("\n");
    std::fflush(stdout);
  }
}

/// Alternating launches of whole processes, through the same launcher.
void time_to_answer(int ranks, const std::string& osu) {
  std::vector<double> ours;
  std::vector<double> theirs;
  std::vector<double> converged;
  for (int launch = 0; launch < 9; ++launch) {
    theirs.push_back(seconds_of_osu(ranks, osu));
    const measured m = measure_on(ranks, whole_sweep);
    ours.push_back(m.seconds);
    converged.push_back(0);
    for (const auto& row : m.rows()) converged.back() += row["converged"].get<double>();
  }
  fmt::print(
      "osu_allreduce {:.2f} s, collbench {:.2f} s: {:.2f} times faster; {} of 24 rows within ±2% (fewest "
      "{})\n",
      median_of(theirs), median_of(ours), median_of(theirs) / median_of(ours), median_of(converged),
      detail::stats::sorted(converged).front());
}

/// Whole processes, at two sizes that are no powers of two.
void features(int ranks, const std::string& /*peer*/) {
  const auto seconds = [ranks](const std::string& line) {
    const finished f = run(mpiexec(ranks) + program(line));
    if (f.status != 0) throw error(line + " failed: " + f.err);
    return f.seconds;
  };
  for (const std::string line :
       {"collbench all_reduce", "five_lines", "portable_ring", "collbench",
        "collbench all_reduce --algorithm all", "collbench all_reduce --transport mpi,shm",
        "collbench all_reduce -d all -o all", "collbench all_reduce --mode overlap",
        "collbench all_reduce --buffers rotating", "collbench all_reduce --arrival random:30us",
        "collbench all_reduce --binding compact,spread", "collbench ping_pong --topology all_pairs",
        "collbench all_to_all_v --traffic skewed"}) {
    fmt::print("{:5.1f} s at 1000 B, {:5.1f} s at 3 MiB: {}\n", seconds(line + " --sizes 1000"),
               seconds(line + " --sizes 3M"), line);
    std::fflush(stdout);
  }
  for (const std::string line :
       {"collbench all_reduce --check-only", "collbench --check-only", "collbench doctor"})
    fmt::print("{:5.1f} s: {}\n", seconds(line), line);
}

/// The probe that `line` runs prints a bare loop's time before each repetition.
void over_bare_loop(int ranks, const std::string& title, const std::string& line) {
  std::vector<double> ratios;
  std::vector<double> bare_times;
  for (int launch = 0; launch < 5; ++launch) {
    const measured m = measure_on(ranks, line + " --benchmark_repetitions=20");
    std::istringstream printed(m.err);
    double bare = 0;
    for (std::size_t i = 0; printed >> bare; ++i) {
      const nlohmann::json& row = m.rows().at(i);
      const double ours = row.contains("overlapped_time")
                              ? row["overlapped_time"].get<double>() - row["compute_time"].get<double>()
                              : row["real_time"].get<double>() * 1e-9;
      ratios.push_back(ours / bare);
      bare_times.push_back(bare);
    }
  }
  fmt::print("{}: {:.3f} of a bare loop's {:.3f} µs\n", title, median_of(ratios),
             1e6 * median_of(bare_times));
}

void gpu_harness(int ranks, const std::string& /*peer*/) {
  for (const auto& [option, form] : {std::pair{"--mode pipelined", "waits=0"},
                                     {"--mode blocking", "waits=1"},
                                     {"-G 5", "replays=5"},
                                     {"-m 4", "together=4"}}) {
    over_bare_loop(
        ranks, option,
        fmt::format("gpu_probes --share-gpus --sizes 1K {} --transport beside_bare_loop:{}", option, form));
  }
}

void harness(int ranks, const std::string& /*peer*/) {
  for (const std::string mode : {"latency", "pipelined"}) {
    for (const std::string everywhere : {"1", "0"}) {
      const measured m = measure_on(
          ranks,
          fmt::format("probes --sizes 8 --algorithm known_time:everywhere={} --mode {}", everywhere, mode));
      fmt::print("200 µs on {}, {}: {:.2f} µs\n", everywhere == "1" ? "all ranks" : "one rank", mode,
                 m.rows()[0]["real_time"].get<double>() / 1e3);
    }
  }
  for (const auto& [option, form] : {std::pair{"--mode pipelined", ""},
                                     {"--mode pipelined --buffers reused", ""},
                                     {"--mode blocking", ""},
                                     {"--mode lockstep", ":barriers=1"},
                                     {"--mode overlap", ":calls=1:split=1"}}) {
    over_bare_loop(ranks, option,
                   fmt::format("probes --sizes 8 {} --algorithm beside_bare_loop{}", option, form));
  }
}

/// Open MPI's barriers 1, 2, 3, 4 and 6: linear, double ring, recursive doubling, Bruck's and the tree.
void start(int ranks, const std::string& /*peer*/) {
  std::map<std::string, std::map<int, std::vector<nlohmann::json>>> rows;
  std::vector<double> distances;
  for (int launch = 0; launch < 11; ++launch) {
    for (const int barrier : {1, 2, 3, 4, 6}) {
      for (const std::string how : {"barrier", "clock"}) {
        const measured m = measure(
            split_words(fmt::format(
                "env OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_barrier_algorithm={}",
                barrier)) +
            mpiexec(ranks) +
            program("collbench broadcast --sizes 8,1K --binding compact -n 2000 --start " + how));
        for (const auto& row : m.rows()) {
          rows[fmt::format("{} B, start by {}", row["bytes"].get<int>(), how)][barrier].push_back(row);
          distances.push_back(row.value("core_latency", 0.0));
        }
      }
    }
  }
  // A hypervisor that moves the cores apart would drown the barrier's effect.
  const double usual = median_of(distances);
  fmt::print("Launches with cores about {:.0f} ns apart:\n", usual * 1e9);
  for (const auto& [title, by_barrier] : rows) {
    fmt::print("{}:", title);
    for (const auto& [barrier, of_launches] : by_barrier) {
      std::vector<double> times;
      for (const auto& row : of_launches) {
        if (std::abs(row.value("core_latency", 0.0) - usual) <= usual / 4) times.push_back(row["real_time"]);
      }
      fmt::print(" {}", times.empty() ? "?" : fmt::format("{:.0f}", median_of(times)));
    }
    fmt::print(" ns\n");
  }
}

void portable_ring(int ranks, const std::string& /*peer*/) {
  std::map<std::size_t, std::vector<double>> speedups;
  for (int launch = 0; launch < 5; ++launch) {
    const measured m =
        measure_on(ranks, "probes --algorithm ring_in_mpi,my_ring --sizes 64,1000,12K,200K,3M,16M");
    for (const auto& row : m.rows_with("/my_ring/")) speedups[row["bytes"]].push_back(row["speedup"]);
  }
  for (const auto& [bytes, values] : speedups) {
    fmt::print("{:>9}: the portable ring takes {:.3f} of the time\n", detail::format_size(bytes),
               1 / median_of(values));
  }
}

void verdicts(int ranks, const std::string& /*peer*/) {
  const auto tally = [ranks](const char* title, const std::string& arguments, int launches) {
    std::map<std::string, double> times;
    double total = 0;
    double misses = 0;
    for (int seed = 0; seed < launches; ++seed) {
      const measured m = measure_on(ranks, fmt::format("{} --seed {}", arguments, seed));
      for (const auto& row : m.rows()) {
        if (!row.contains("verdict")) continue;
        ++total;
        ++times[row["verdict"]];
        misses += row["speedup_lo"] > 1 || row["speedup_hi"] < 1 ? 1 : 0;
      }
    }
    fmt::print("{}, {} comparisons: the interval misses 1 in {:.1f}%", title, total, 100 * misses / total);
    for (const char* verdict : {"faster", "slower", "same", "undecided", "mixed"})
      fmt::print("; {} {:.1f}%", verdict, 100 * times[verdict] / total);
    fmt::print("\n");
    std::fflush(stdout);
  };
  tally("native against itself", "collbench all_reduce -b 8 -e 4M -f 2 --algorithm native,native", 25);
  // Below 16 KiB, 3% of a call is less than it takes to read the clock.
  tally("3% slower", "probes -b 16K -e 8M -f 2 --algorithm slowed:percent=0,slowed:percent=3", 10);
}

void memory(int ranks, const std::string& /*peer*/) {
  const double libraries = static_cast<double>(measure_on(ranks, "collbench broadcast --sizes 8").peak_bytes);
  // Open MPI's broadcast allocates nothing large of its own.
  const double peak =
      static_cast<double>(measure_on(ranks, "collbench broadcast -b 8 -e 512M -f 2").peak_bytes);
  fmt::print("peak beyond the libraries' {:.0f} MiB: {:.3f} times the largest case's buffers\n",
             libraries / 1_MiB, (peak - libraries) / 1_GiB);
}

/// The planning for a synthetic job with 100 ranks on each host. Nothing is launched.
void planning(int ranks, const std::string& /*peer*/) {
  machine job;
  for (int rank = 0; rank < ranks; ++rank) job.add({rank / 100, rank % 100 / 50, rank % 100 / 25});
  for (const char* item :
       {"world", "per_numa", "rails", "shuffled+pairs", "round_robin+leaders", "all_node_pairs"}) {
    const auto start = detail::clock::now();
    const std::vector<detail::registry::topology_spec> topologies =
        detail::plan::topologies_called(item, {}, job);
    const int size = detail::plan::group_size(topologies.at(0), job);
    fmt::print("{}: groups of {} in {:.1f} ms\n", item, size, 1e3 * detail::seconds_since(start));
  }
}

void workload(int ranks, const std::string& /*peer*/) {
  const scratch_folder folder;
  const std::string step =
      written(folder / "ten.csv", "collective,bytes,count\nall_reduce,8,4\nall_reduce,1K,6\n");
  const measured m = measure_on(ranks, "probes --algorithm known_time --workload " + step);
  fmt::print("ten calls of 200 µs: {:.1f} µs\n", m.rows()[0]["real_time"].get<double>() / 1e3);
  {
    std::ofstream log(folder / "nccl.log");
    for (int line = 0; line < 1'000'000 * ranks; ++line) {
      log << fmt::format(
          "host:{0}:{0} [{0}] NCCL INFO AllReduce: opCount 0 sendbuff 0x720000000 recvbuff 0x920000000 count "
          "{1} "
          "datatype 7 op 0 root 0 comm 0x55b6aa64a990 [nranks={2}] stream 0x55b6a98daaf0\n",
          line % ranks, 1 + line / ranks % 100, ranks);
    }
  }
  const finished imported = run(program("collbench workload " + folder / "nccl.log"));
  fmt::print("a million calls imported in {:.1f} s and {} MiB: {}", imported.seconds,
             imported.peak_bytes >> 20U, imported.err);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(int, const std::string&)> figures{{"time-to-answer", time_to_answer},
                                                                         {"time-to-verdict", time_to_verdict},
                                                                         {"features", features},
                                                                         {"harness", harness},
                                                                         {"gpu-harness", gpu_harness},
                                                                         {"start", start},
                                                                         {"portable-ring", portable_ring},
                                                                         {"verdicts", verdicts},
                                                                         {"memory", memory},
                                                                         {"planning", planning},
                                                                         {"workload", workload}};
  const words arguments(argv + 1, argv + argc);
  if (arguments.size() < 2 || !figures.contains(arguments[0]) ||
      arguments.size() != (arguments[0].starts_with("time-to-") ? 3U : 2U)) {
    throw error(
        "usage: figures features|harness|gpu-harness|start|portable-ring|verdicts|memory|planning|workload "
        "RANKS\n"
        "       figures time-to-answer|time-to-verdict RANKS PATH_OF_OSU_ALLREDUCE");
  }
  figures.at(arguments[0])(std::stoi(arguments[1]), arguments.back());
} catch (const std::exception& e) {
  std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
