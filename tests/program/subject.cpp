// A user's program with every kind of trouble in it, for the tests to run. It has its own main and
// starts MPI itself.
#include <benchmark/benchmark.h>
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <collbench/detail/system/signals.hpp>
#include <collbench/detail/util/environment.hpp>
#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>
#include <collbench/transport/shm.hpp>
#include <csignal>
#include <thread>

#include "support/broken.hpp"
#include "support/mock_gpu.hpp"

using namespace collbench;

namespace {

using summed = all_reduce<float>;

/// From 1 KiB on, `rank` does `action` before each call.
auto troubled(const char* name, int rank, void (*action)()) {
  return existing(name, [=](const float* in, float* out, int count, MPI_Comm ranks) {
    int mine = 0;
    MPI_Comm_rank(ranks, &mine);
    if (mine == rank && count >= 256) action();
    return MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, ranks);
  });
}

/// Right, but leaves a message behind that would match any later receive on its communicator.
struct litters {
  static constexpr std::string_view name = "litters";

  void operator()(comm<mpi>& c, call<summed> a) const {
    c.link().native(a);
    MPI_Send(nullptr, 0, MPI_BYTE, c.around(1), 0, c.backend());
  }
};

/// Rank 1 dawdles when the others are done.
auto lagging(const char* name, std::chrono::milliseconds by) {
  return existing(name, [=](const float* in, float* out, int count, MPI_Comm ranks) {
    int rank = 0;
    MPI_Comm_rank(ranks, &rank);
    MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, ranks);
    if (rank == 1) std::this_thread::sleep_for(by);
  });
}

/// Right in the first two repetitions only.
struct wears_out {
  static constexpr std::string_view name = "wears_out";

  static bool prepare(comm<mpi>& /*c*/, shape /*s*/) {
    static int repetitions = 0;
    return ++repetitions <= 2;
  }

  void operator()(comm<mpi>& c, call<summed> a, bool works) const {
    if (works) c.link().native(a);
  }
};

struct deserts {
  static constexpr std::string_view name = "deserts";

  void operator()(comm<shm>& c, call<reduce<float>> a) const {
    if (c.rank() == 1) std::this_thread::sleep_for(std::chrono::hours(1));
    c.link().native(a);
  }
};

/// Its barrier on one rank takes a millisecond, and needs no CPU for that.
struct timer {
  static constexpr std::string_view name = "timer";
  using memory = host_memory;

  explicit timer(const group& /*ranks*/) {}

  void start(const call<barrier>& /*a*/) { done = detail::clock::now() + std::chrono::milliseconds(1); }

  void native(const call<barrier>& a) {
    start(a);
    wait();
  }

  void wait() const {
    while (detail::clock::now() < done) {
    }
  }

  detail::clock::time_point done;
};

struct pairs {
  static constexpr std::string_view name = "pairs";
  static membership place(const machine& /*job*/, int rank) { return {rank / 2, -rank}; }
};

struct alone {
  static constexpr std::string_view name = "alone";
  static membership place(const machine& /*job*/, int rank) {
    return {rank == 0 ? 0 : membership::no_group, 0};
  }
};

struct stacked {
  static constexpr std::string_view name = "stacked";
  static cpu_list cpus(const node& host, int /*local_rank*/) { return {host.inherited.front().front()}; }
};

struct beyond {
  static constexpr std::string_view name = "beyond";
  static cpu_list cpus(const node& /*host*/, int /*local_rank*/) { return {8000}; }
};

/// Takes as many microseconds as a variable says, or does what it says.
int as_told(const float* in, float* out, int count, MPI_Comm ranks) {
  static const std::string told = detail::environment("SUBJECT_CALL").value_or("100");
  if (told == "hang") pause();
  if (told == "crash") std::raise(SIGKILL);
  if (told == "bus_error") std::raise(SIGBUS);
  if (told == "nothing") return MPI_SUCCESS;
  const auto done = detail::clock::now() + std::chrono::microseconds(std::stoi(told));
  const int status = MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, ranks);
  while (detail::clock::now() < done) {
  }
  return status;
}

void plain_benchmark(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::ClobberMemory();
  state.counters["zero"] = 0;
}

void barrier_on_rank_0(benchmark::State& state) {
  while (state.KeepRunning()) MPI_Barrier(MPI_COMM_WORLD);
}

/// Longer than a hang is allowed to be, and most of the time in MPI.
void slow_on_rank_0(benchmark::State& state) {
  const auto done = detail::clock::now() + std::chrono::milliseconds(900);
  while (state.KeepRunning()) {
    while (detail::clock::now() < done) {
      for (int i = 0; i < 100; ++i) MPI_Barrier(MPI_COMM_SELF);
    }
  }
}

struct own_communicator {
  MPI_Comm ranks = MPI_COMM_NULL;

  void set_up(comm<mpi>& c, std::size_t /*bytes*/) { MPI_Comm_dup(c.backend(), &ranks); }

  void operator()(comm<mpi>& c, std::size_t bytes) const {
    MPI_Barrier(ranks);
    c.count("argument", bytes);
  }

  void tear_down(comm<mpi>& c) {
    MPI_Comm_free(&ranks);
    if (c.rank() == 1) std::fputs("torn down\n", stderr);
  }
};

void add_habits() {
  add<mpi, any_code>()
      .code("fixture", own_communicator{})
      .code("lambda", [](comm<mpi>& /*c*/, std::size_t /*bytes*/) {})
      ->Arg(0)
      ->Arg(24)
      ->Repetitions(2)
      ->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("plain_barrier", barrier_on_rank_0);
  benchmark::RegisterBenchmark("plain_slow", slow_on_rank_0)->Iterations(1);
}

}  // namespace

// The mpi transport calls this to set itself up.
extern "C" int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  if (rank == 1 && detail::environment("SUBJECT_STOPS_IN_SETUP")) std::raise(SIGSTOP);
  return PMPI_Comm_dup(comm, newcomm);
}

// A launcher may take no notice of an abort.
extern "C" int PMPI_Abort(MPI_Comm comm, int errorcode) {
  if (detail::environment("SUBJECT_ABORTS_IN_VAIN")) _exit(errorcode);
  return reinterpret_cast<decltype(&PMPI_Abort)>(dlsym(RTLD_NEXT, "PMPI_Abort"))(comm, errorcode);
}

// An idle host waits for heartbeats with this. The watchdog counts its wake-ups, so from then on its minutes
// pass a hundred times as fast.
extern "C" int PMPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                          MPI_Request* request) {
  if (detail::environment("SUBJECT_HURRIES")) {
    static const std::jthread hurry([](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1)))
        detail::system::stop_signals::wake();
    });
  }
  return reinterpret_cast<decltype(&PMPI_Irecv)>(dlsym(RTLD_NEXT, "PMPI_Irecv"))(buf, count, datatype, source,
                                                                                 tag, comm, request);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  using std::chrono::milliseconds;
  add<mpi, summed>()
      .bytes({8, 1_KiB})
      .algorithms(support::every_broken_algorithm(), litters{}, lagging("lags", milliseconds(10)),
                  lagging("never_returns", std::chrono::hours(1)), wears_out{}, existing("as_told", as_told),
                  troubled("slow", 1, [] { std::this_thread::sleep_for(milliseconds(2)); }),
                  existing("slow_in_world",
                           [](const float* in, float* out, int count, MPI_Comm ranks) {
                             int rank = 0;
                             MPI_Comm_rank(MPI_COMM_WORLD, &rank);
                             if (rank == 1) std::this_thread::sleep_for(milliseconds(2));
                             return MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, ranks);
                           }),
                  troubled("very_slow", 1, [] { std::this_thread::sleep_for(milliseconds(250)); }),
                  troubled("hangs", 1,
                           [] {
                             for (;;) pause();
                           }),
                  troubled("throws", 1, [] { throw std::runtime_error("out of luck"); }),
                  troubled("crashes", 1, [] { std::raise(SIGSEGV); }),
                  troubled("dies_0", 0, [] { std::raise(SIGKILL); }),
                  troubled("dies_1", 1, [] { std::raise(SIGKILL); }), troubled("not\xff\"utf8", -1, nullptr));
  add<timer, barrier>();
  add<shm, reduce<float>>().algorithms(deserts{}).bytes(8);
  add<mpi, scan<int>, pairs, stacked>().bytes(8);
  add<mpi, gather<int>, alone, beyond>().bytes(64);
  if (detail::environment("SUBJECT_RANK_0_ALONE"))
    add<mpi, all_reduce<double>, alone>().bytes(8).algorithm(
        "as_told", [](const double* in, double* out, int count, MPI_Comm ranks) {
          const float one = 1;
          float sum = 0;
          as_told(&one, &sum, 1, ranks);
          return MPI_Allreduce(in, out, count, MPI_DOUBLE, MPI_SUM, ranks);
        });
  if (detail::environment("SUBJECT_MOCK_GPU")) support::add_mock_gpu_sweeps();
  if (detail::environment("SUBJECT_EXTRA_CASE")) add<mpi, summed>().bytes(16);
  if (detail::environment("SUBJECT_HABITS")) add_habits();
  if (detail::environment("SUBJECT_PLAIN")) benchmark::RegisterBenchmark("plain", plain_benchmark);
  if (const auto bytes = detail::environment("SUBJECT_FILE_LIMIT")) {
    const rlimit limit{std::stoul(*bytes), std::stoul(*bytes)};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  const int status = run(argc, argv);
  MPI_Finalize();
  return status;
}
