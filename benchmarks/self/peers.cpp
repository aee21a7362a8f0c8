// collbench beside ucx_perftest, nccl-tests, NVBench, OSU and IMB, in alternating launches. docs/figures.md
// quotes this.
#include <fmt/format.h>

#include <collbench/detail/stats/summary.hpp>
#include <collbench/detail/util/units.hpp>
#include <csignal>
#include <map>
#include <sstream>
#include <thread>

#include "report/from_log.hpp"
#include "support/results.hpp"

using namespace support;
using namespace collbench;

namespace {

double median_of(const std::vector<double>& values) { return detail::stats::summarise(values).median; }

template <std::derived_from<finished> Run>
Run succeeded(Run ended) {
  if (ended.status != 0) throw error("a run failed:\n" + ended.out + ended.err);
  return ended;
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
  // With -f, its last line of figures is the final one.
  std::optional<double> overall;
  detail::for_each_line(succeeded(client).out, [&](std::string_view line, bool /*ended*/) {
    if (const detail::tokens fields = detail::tokens_of(line); fields.size() > 3)
      overall = detail::number_in<double>(fields[3]);
  });
  if (!overall) throw error("ucx_perftest printed no latency:\n" + client.out);
  return *overall;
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

void read_tables(const std::string& output, timings& into) {
  for (const detail::logged_run& logged : detail::runs_in_log(output)) {
    for (const detail::logged_row& row : logged.rows) {
      if (row.size != 0 && row.checked)
        into[logged.collective + (row.in_place ? " in" : " out")][row.size].push_back(row.microseconds);
    }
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
      read_tables(f.out, theirs);
    }
    const finished f = succeeded(run(
        as_separate_hosts(ranks, program("collbench all_reduce all_gather reduce_scatter broadcast "
                                         "all_to_all --share-gpus --method nccl-tests --format nccl-tests") +
                                     sizes + more)));
    our_seconds.push_back(f.seconds);
    read_tables(f.out, ours);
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
    const std::vector<double> small = detail::stats::sorted(ratios[0]);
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

using ratios_by_size = std::map<std::size_t, std::vector<double>>;

void print_ratios(const char* title, const ratios_by_size& ratios) {
  std::vector<double> medians;
  std::string each;
  for (const auto& [bytes, of_size] : ratios)
    each += fmt::format(" {:.2f}", medians.emplace_back(median_of(of_size)));
  fmt::print("  {:<10} {:.3f}; by size:{}\n", title, median_of(medians), each);
}

/// Each of our launches is set against the peer's before it, so that a machine that changes later does not
/// count. The peer's next launch shows how well it agrees with itself.
void beside_host_suite(const std::string& suite, const std::string& peer, int launches, int ranks,
                       const words& more) {
  for (const host_collective& c :
       {host_collective{"all_reduce", "allreduce", true, false},
        host_collective{"broadcast", "bcast", false, false}, host_collective{"reduce", "reduce", true, false},
        host_collective{"all_gather", "allgather", false, true},
        host_collective{"all_to_all", "alltoall", false, true}}) {
    const std::size_t blocks = c.in_blocks ? static_cast<std::size_t>(ranks) : 1;
    const auto run_peer = [&] { return succeeded(run(mpiexec(ranks) + host_peer(suite, peer, c, ranks))); };
    ratios_by_size medians;
    ratios_by_size means;
    ratios_by_size itself;
    std::vector<double> time_ratios;
    finished theirs = run_peer();
    for (int launch = 0; launch < launches; ++launch) {
      const measured ours =
          succeeded(measure(mpiexec(ranks) +
                            program(fmt::format("collbench {} --method {} -b {} -e {} -f 2", c.ours, suite,
                                                8 * blocks, 4_MiB * blocks)) +
                            more));
      time_ratios.push_back(theirs.seconds / ours.seconds);
      const std::vector<detail::logged_row> before = detail::runs_in_log(theirs.out).at(0).rows;
      theirs = run_peer();
      const std::vector<detail::logged_row> after = detail::runs_in_log(theirs.out).at(0).rows;
      for (std::size_t i = 0; i < before.size(); ++i) {
        const std::size_t bytes = before[i].size * blocks;
        const double microseconds = before[i].microseconds;
        for (const nlohmann::json& row : ours.rows_with(fmt::format("/bytes:{}/", bytes))) {
          medians[bytes].push_back(row["real_time"].get<double>() / 1e3 / microseconds);
          means[bytes].push_back(row["mean"].get<double>() * 1e6 / microseconds);
          itself[bytes].push_back(after.at(i).microseconds / microseconds);
        }
      }
    }
    fmt::print("{} in 1/{:.1f} of their time. Over their times, from {} by twos:\n", c.ours,
               median_of(time_ratios), detail::format_size(medians.begin()->first));
    print_ratios("our median", medians);
    print_ratios("our mean", means);
    print_ratios("their next", itself);
    std::fflush(stdout);
  }
}

/// Each line that nvbench_probes prints has an algorithm, a size, and the seconds in these three ways.
void beside_nvbench(const std::string& nvbench_probes, int launches) {
  constexpr std::array ways{"cold L2", "warm L2, batch", "warm L2, held"};
  std::map<std::string, std::array<std::vector<double>, 2>> times;
  for (int launch = 0; launch < launches; ++launch) {
    const std::array ours{
        succeeded(
            measure(program("gpu_probes -g 1 --clock device --mode latency --l2 cold --buffers reused"))),
        succeeded(measure(program("gpu_probes -g 1 --clock device --mode pipelined --buffers reused")))};
    std::istringstream lines(succeeded(run({nvbench_probes})).out);
    std::array<double, 3> theirs{};
    for (std::string algorithm, bytes; lines >> algorithm >> bytes >> theirs[0] >> theirs[1] >> theirs[2];) {
      for (std::size_t way = 0; way < ways.size(); ++way) {
        for (const nlohmann::json& row : ours.at(way == 0 ? 0 : 1).rows_with("/" + algorithm + "/")) {
          if (row["bytes"] != std::stod(bytes)) continue;
          auto& both = times[fmt::format("{:<15} {:<20} {:>10} B", ways.at(way), algorithm, bytes)];
          both[0].push_back(row["real_time"].get<double>() / 1e3);
          both[1].push_back(theirs.at(way) * 1e6);
        }
      }
    }
  }
  for (const auto& [name, both] : times) {
    const double ours = median_of(both[0]);
    const double theirs = median_of(both[1]);
    fmt::print("{}: {:8.2f} µs, NVBench {:8.2f} µs, {:+6.2f} µs, {:+5.1f}%\n", name, ours, theirs,
               ours - theirs, 100 * (ours / theirs - 1));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const words given(argv + 1, argv + argc);
  if (given.size() == 3 && given[0] == "ucx") {
    beside_ucx(given[1], std::stoi(given[2]));
  } else if (given.size() == 3 && given[0] == "nvbench") {
    beside_nvbench(given[1], std::stoi(given[2]));
  } else if (given.size() >= 4 && (given[0] == "osu" || given[0] == "imb")) {
    beside_host_suite(given[0], given[1], std::stoi(given[2]), std::stoi(given[3]),
                      {given.begin() + 4, given.end()});
  } else if (given.size() >= 4 && given[0] == "nccl-tests") {
    beside_nccl_tests(given[1], std::stoi(given[2]), std::stoi(given[3]), {given.begin() + 4, given.end()});
  } else {
    throw error(
        "usage: peers ucx PATH_OF_UCX_PERFTEST LAUNCHES\n"
        "       peers nvbench PATH_OF_NVBENCH_PROBES LAUNCHES\n"
        "       peers nccl-tests FOLDER_OF_PROGRAMS LAUNCHES RANKS [COLLBENCH_OPTION...]\n"
        "       peers osu|imb FOLDER_OF_OSU|PATH_OF_IMB_MPI1 LAUNCHES RANKS [COLLBENCH_OPTION...]");
  }
} catch (const std::exception& e) {
  std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
