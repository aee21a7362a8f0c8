// Holds a rank until a debugger has attached to it.
#pragma once

#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <collbench/detail/system/complain.hpp>
#include <collbench/detail/system/notes_folder.hpp>
#include <thread>

namespace collbench::detail::system {

/// The note that holds the process id of the rank that waits.
inline constexpr std::string_view waiting_rank_note = "waiting";

[[nodiscard]] inline bool is_traced() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "TracerPid:") return status >> word && word != "0";
  }
  return false;
}

inline void wait_for_debugger(int rank) {
  // Under Yama, only an ancestor could attach otherwise.
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const notes_folder folder;
  complain(concat("rank ", rank, " waits for a debugger on ", host.data(),
                  folder.exists() ? "; set your breakpoints and continue" : concat(": gdb -p ", getpid())));
  folder.write(waiting_rank_note, concat(getpid()));
  while (!is_traced()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

}  // namespace collbench::detail::system
