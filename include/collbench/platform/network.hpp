// The host's network ports, from sysfs.
#pragma once

#include <algorithm>
#include <collbench/core/hardware.hpp>
#include <collbench/core/text.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace collbench::detail {

/// Empty if the file cannot be read.
inline std::string first_line_of(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  return line;
}

inline std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::error_code absent;
  std::vector<std::filesystem::path> entries(std::filesystem::directory_iterator(folder, absent), {});
  std::sort(entries.begin(), entries.end());
  return entries;
}

struct network_port {
  std::string name;       ///< As mlx5_0:1 or eth0.
  std::string address{};  ///< Of its PCI device; empty for a virtual interface.
  bool rdma = false;
  bool infiniband = false;
  bool up = false;
  double rate = 0;  ///< In bytes a second, one way; 0 if it does not tell.
  int mtu = 0;
};

/// `root` stands for "/", so that a test can lay out a machine.
inline std::vector<network_port> network_ports(const std::string& root = "") {
  const auto number = [](const std::filesystem::path& file) {
    return std::max(std::strtod(first_line_of(file).c_str(), nullptr), 0.0);
  };
  const auto address = [](const std::filesystem::path& of) -> std::string {
    std::error_code is_virtual;
    return std::filesystem::canonical(of / "device", is_virtual).filename();
  };
  std::vector<network_port> ports;
  for (const auto& adapter : entries_of(root + "/sys/class/infiniband")) {
    for (const auto& port : entries_of(adapter / "ports")) {
      ports.push_back({.name = concat(adapter.filename().string(), ":", port.filename().string()),
                       .address = address(adapter),
                       .rdma = true,
                       .infiniband = first_line_of(port / "link_layer") == "InfiniBand",
                       .up = first_line_of(port / "state").ends_with(": ACTIVE"),
                       .rate = number(port / "rate") * 1e9 / 8});
    }
  }
  for (const auto& interface : entries_of(root + "/sys/class/net")) {
    const std::string state = first_line_of(interface / "operstate");
    ports.push_back({.name = interface.filename(),
                     .address = address(interface),
                     .up = state == "up" || state == "unknown",
                     .rate = number(interface / "speed") * 1e6 / 8,
                     .mtu = static_cast<int>(number(interface / "mtu"))});
  }
  return ports;
}

/// The physical ports that are up. An RDMA adapter's network interface is the same port again.
inline std::vector<nic_device> nics_among(const std::vector<network_port>& ports) {
  std::vector<nic_device> nics;
  for (const network_port& port : ports) {
    const auto same_adapter = [&](const network_port& other) {
      return other.rdma && other.address == port.address;
    };
    if (port.up && !port.address.empty() &&
        (port.rdma || std::none_of(ports.begin(), ports.end(), same_adapter)))
      nics.push_back({{.name = port.name, .address = port.address}, port.infiniband, port.rate});
  }
  return nics;
}

}  // namespace collbench::detail
