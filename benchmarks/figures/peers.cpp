// collbench beside ucx_perftest, nccl-tests, OSU and IMB, in alternating launches. docs/figures.md quotes
// this.
#include <fmt/format.h>

#include <collbench/core/units.hpp>
#include <collbench/stats/summary.hpp>
#include <csignal>
#include <map>
#include <sstream>
#include <thread>

#include "support/results.hpp"

using namespace support;
using namespace collbench;

namespace {

double median_of(const std::vector<double>& values) { return stats::summarise(values).median; }

template <std::derived_from<finished> Run>
Run succeeded(Run ended) {
  if (ended.status != 0) throw error("a run failed:\n" + ended.out + ended.err);
  return ended;
}

words columns_of(const std::string& line) {
  std::istringstream text(line);
  return {std::istream_iterator<std::string>(text), {}};
}

/// The overall one-way latency in microseconds, with the two ends on CPUs 0 and 1.
double tag_latency(const std::string& perftest, std::size_t bytes) {
  const words test =
      split_words(fmt::format("-t tag_lat -f -s {} -n {}", bytes, bytes < 1_KiB ? 1'000'000 : 5'000));
  const process server(words{perftest, "-c", "1"} + test);
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  const finished client = run(words{perftest, "127.0.0.1", "-c", "0"} + test);
  if (client.status != 0) kill(server.id(), SIGTERM);
  static_cast<void>(server.wait());
  const words lines = detail::split(succeeded(client).out, '\n');
  return std::stod(columns_of(lines.at(lines.size() - 2)).at(3));
}

void beside_ucx(const std::string& perftest, int launches) {
  for (const std::size_t bytes : {std::size_t{8}, 1_MiB}) {
    std::vector<double> theirs;
    std::vector<double> ours;
    std::map<std::string, std::vector<double>> ring;
    for (int launch = 0; launch < launches; ++launch) {
      theirs.push_back(tag_latency(perftest, bytes));
      const auto sweep = [&](const std::string& what) {
        return succeeded(
            measure(mpiexec(2) +
                    program(fmt::format("collbench {} --sizes {} --benchmark_min_time=0.2", what, bytes))));
      };
      ours.push_back(sweep("ping_pong --transport ucx --mode pipelined --buffers reused")
                         .rows()[0]["real_time"]
                         .get<double>() /
                     1e3);
      for (const std::string mode : {"latency", "pipelined"})
        ring[mode].push_back(
            sweep("all_reduce --transport mpi,ucx --algorithm ring --mode " + mode).rows()[1]["speedup"]);
    }
    fmt::print(
        "{}: ping_pong {:.3f} µs, ucx_perftest {:.3f} µs, ratio {:.3f}; the ring on ucx takes {:.3f} of "
        "mpi's time, pipelined {:.3f}\n",
        detail::format_size(bytes), median_of(ours), median_of(theirs), median_of(ours) / median_of(theirs),
        1 / median_of(ring["latency"]), 1 / median_of(ring["pipelined"]));
  }
}

/// Microseconds by size, for each program and placement.
using timings = std::map<std::string, std::map<std::size_t, std::vector<double>>>;

void read_table(const std::string& output, timings& into) {
  std::string name;
  for (const std::string& line : detail::split(output, '\n')) {
    const words columns = columns_of(line);
    if (line.starts_with("# Collective test starting")) name = columns.back();
    if (columns.size() != 13 || line[0] == '#' || columns[0] == "0") continue;
    into[name + " out"][std::stoul(columns[0])].push_back(std::stod(columns[5]));
    if (columns[12] != "N/A") into[name + " in"][std::stoul(columns[0])].push_back(std::stod(columns[9]));
  }
}

/// Ranks that share a GPU have to pose as separate hosts, as under --share-gpus.
words as_separate_hosts(int ranks, const words& command) {
  words all = mpiexec(1);
  all.insert(all.end() - 2, {"--bind-to", "none"});
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank != 0) all = all + split_words(": -n 1");
    all = all +
          split_words(fmt::format(
              "env NCCL_HOSTID=rank{} NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_TESTS_DEVICE=0", rank)) +
          command;
  }
  return all;
}

void beside_nccl_tests(const std::string& folder, int launches, int ranks, const words& more) {
  const words sizes = split_words("-b 8 -e 256M -f 2 -g 1");
  timings ours;
  timings theirs;
  std::vector<double> our_seconds;
  std::vector<double> their_seconds;
  for (int launch = 0; launch < launches; ++launch) {
    their_seconds.push_back(0);
    for (const char* name : {"all_reduce", "all_gather", "reduce_scatter", "broadcast", "alltoall"}) {
      const finished f =
          succeeded(run(as_separate_hosts(ranks, words{fmt::format("{}/{}_perf", folder, name)} + sizes)));
      their_seconds.back() += f.seconds;
      read_table(f.out, theirs);
    }
    const finished f = succeeded(run(
        as_separate_hosts(ranks, program("collbench all_reduce all_gather reduce_scatter broadcast "
                                         "all_to_all --share-gpus --method nccl-tests --format nccl-tests") +
                                     sizes + more)));
    our_seconds.push_back(f.seconds);
    read_table(f.out, ours);
  }
  fmt::print("nccl-tests {:.1f} s, collbench {:.1f} s: {:.2f} of the time\n", median_of(their_seconds),
             median_of(our_seconds), median_of(our_seconds) / median_of(their_seconds));
  for (const auto& [name, by_size] : ours) {
    std::array<std::vector<double>, 2> ratios;
    std::string each;
    for (const auto& [bytes, times] : by_size) {
      if (!theirs[name].contains(bytes)) continue;
      ratios[bytes < 1_MiB ? 0 : 1].push_back(median_of(times) / median_of(theirs[name][bytes]));
      if (bytes >= 1_MiB) each += fmt::format(" {:.2f}", ratios[1].back());
    }
    const std::vector<double> small = stats::sorted(ratios[0]);
    fmt::print("{:<24} ours over theirs below 1 MiB: {:.2f} ({:.2f} to {:.2f}); from 1 MiB: {:.3f} ({} )\n",
               name, median_of(small), small.front(), small.back(), median_of(ratios[1]), each);
  }
}

struct host_collective {
  const char* ours;
  const char* theirs;
  bool reduces;
  bool in_blocks;
};

/// `peer` is IMB-MPI1, or the folder of OSU's programs.
words host_peer(const std::string& suite, const std::string& peer, const host_collective& c, int ranks) {
  if (suite == "imb")
    return split_words(fmt::format("{} -npmin {} -msglog 3:22 -zero_size off {}", peer, ranks, c.theirs));
  return split_words(
      fmt::format("{}/osu_{} -m 8:4194304{}", peer, c.theirs, c.reduces ? " -T mpi_float" : ""));
}

/// Each pair of launches gives a ratio at each size, so that a machine that changes between pairs does not
/// count.
void beside_host_suite(const std::string& suite, const std::string& peer, int launches, int ranks) {
  for (const host_collective& c :
       {host_collective{"all_reduce", "allreduce", true, false},
        host_collective{"broadcast", "bcast", false, false}, host_collective{"reduce", "reduce", true, false},
        host_collective{"all_gather", "allgather", false, true},
        host_collective{"all_to_all", "alltoall", false, true}}) {
    const std::size_t blocks = c.in_blocks ? static_cast<std::size_t>(ranks) : 1;
    std::map<std::size_t, std::vector<double>> ratios;
    std::vector<double> time_ratios;
    for (int launch = 0; launch < launches; ++launch) {
      const finished theirs = succeeded(run(mpiexec(ranks) + host_peer(suite, peer, c, ranks)));
      const measured ours = succeeded(
          measure(mpiexec(ranks) + program(fmt::format("collbench {} --method {} -b {} -e {} -f 2", c.ours,
                                                       suite, 8 * blocks, 4_MiB * blocks))));
      time_ratios.push_back(theirs.seconds / ours.seconds);
      for (const std::string& line : detail::split(theirs.out, '\n')) {
        const words columns = columns_of(line);
        if (columns.size() < 2 || std::isdigit(columns[0][0]) == 0) continue;
        for (const auto& row : ours.rows_with(fmt::format("/bytes:{}/", std::stoul(columns[0]) * blocks)))
          ratios[row["bytes"]].push_back(row["real_time"].get<double>() / 1e3 /
                                         std::stod(columns.at(suite == "imb" ? 3 : 1)));
      }
    }
    std::vector<double> medians;
    std::string each;
    for (const auto& [bytes, of_size] : ratios)
      each += fmt::format(" {:.2f}", medians.emplace_back(median_of(of_size)));
    fmt::print("{:<11} ours over theirs {:.3f}, in 1/{:.1f} of their time; by size:{}\n", c.ours,
               median_of(medians), median_of(time_ratios), each);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const words given(argv + 1, argv + argc);
  if (given.size() == 3 && given[0] == "ucx") {
    beside_ucx(given[1], std::stoi(given[2]));
  } else if (given.size() == 4 && (given[0] == "osu" || given[0] == "imb")) {
    beside_host_suite(given[0], given[1], std::stoi(given[2]), std::stoi(given[3]));
  } else if (given.size() >= 4 && given[0] == "nccl-tests") {
    beside_nccl_tests(given[1], std::stoi(given[2]), std::stoi(given[3]), {given.begin() + 4, given.end()});
  } else {
    throw error(
        "usage: peers ucx PATH_OF_UCX_PERFTEST LAUNCHES\n       peers nccl-tests FOLDER_OF_PROGRAMS LAUNCHES "
        "RANKS [COLLBENCH_OPTION...]\n       peers osu|imb FOLDER_OF_OSU|PATH_OF_IMB_MPI1 LAUNCHES RANKS");
  }
} catch (const std::exception& e) {
  std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
