// How much host memory a process may still take. Linux grants far more than it has, and then kills.
#pragma once

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <limits>
#include <string>
#include <string_view>

namespace collbench::detail {

/// The number after `key` in a file of words, or its first word for an empty key; `absent` if none.
inline std::size_t number_in_file(const std::string& path, std::string_view key, std::size_t absent) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::size_t number = 0;
  return file >> number ? number : absent;
}

/// The least room under any limit of a control group and its ancestors. Page cache counts as room.
inline std::size_t cgroup_room(const std::string& mount, std::string path, bool version_2) {
  constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
  std::size_t room = unlimited;
  for (;; path.resize(path.rfind('/'))) {
    const std::string folder = mount + path;
    const std::size_t limit =
        number_in_file(folder + (version_2 ? "/memory.max" : "/memory.limit_in_bytes"), "", unlimited);
    if (limit != unlimited) {
      const std::size_t used = number_in_file(folder + "/memory.stat", version_2 ? "anon" : "total_rss", 0);
      room = std::min(room, limit - std::min(limit, used));
    }
    if (path.empty()) return room;
  }
}

/// `root` stands for "/", so that a test can lay out a machine.
inline std::size_t free_host_memory(const std::string& root = "") {
  std::size_t free = number_in_file(root + "/proc/meminfo", "MemAvailable:", std::size_t{1} << 40U) * 1024;
  std::ifstream cgroups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(cgroups, line);) {
    const bool version_2 = line.starts_with("0::/");
    if (!version_2 && line.find(":memory:/") == std::string::npos) continue;
    const std::string mount = root + (version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    free = std::min(free, cgroup_room(mount, line.substr(line.find('/')), version_2));
  }
  return free;
}

}  // namespace collbench::detail
