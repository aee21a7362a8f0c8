// Which GPU a rank uses.
#pragma once

#include <collbench/memory/cuda_launch.hpp>
#include <collbench/memory/space.hpp>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

namespace collbench::detail {

struct gpu_choice {
  std::string description;
  std::string slot{};
  int compute_capability = 0;  ///< As 90.
  int multiprocessors = 0;
  int ranks_on_it = 1;
  bool any_shared = false;  ///< On this host.
};

inline std::string uuid_text(const cudaUUID_t& uuid) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "GPU";
  for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
    text += {digits[byte / 16], digits[byte % 16]};
  }
  return text;
}

/// Makes GPU `local rank mod visible GPUs` current. A scheduler may show each rank only its own GPU, as
/// number 0, so GPUs are told apart by UUID.
inline gpu_choice choose_gpu(const memory_request& request) {
  int visible = 0;
  cudaDeviceProp properties{};
  cudaError_t result = cudaGetDeviceCount(&visible);
  if (result == cudaSuccess && visible == 0) result = cudaErrorNoDevice;
  const int device = result == cudaSuccess ? request.host.rank() % visible : 0;
  if (result == cudaSuccess) result = cudaGetDeviceProperties(&properties, device);

  // Every rank of the host takes part, even one that is about to give up.
  const std::vector<cudaUUID_t> uuids = request.host.all_gather(properties.uuid);
  if (result != cudaSuccess)
    throw usage_error(concat("no GPU was found (CUDA says: ", cudaGetErrorString(result), ")"));

  gpu_choice choice{.description = concat(properties.name, " ", uuid_text(properties.uuid)),
                    .compute_capability = 10 * properties.major + properties.minor,
                    .multiprocessors = properties.multiProcessorCount,
                    .ranks_on_it = 0};
  std::array<char, 32> address{};
  std::snprintf(address.data(), address.size(), "%2d [%04x:%02x:%02x]", device,
                static_cast<unsigned>(properties.pciDomainID), static_cast<unsigned>(properties.pciBusID),
                static_cast<unsigned>(properties.pciDeviceID));
  choice.slot = concat("device ", address.data(), " ", properties.name);
  std::vector<std::string> distinct;
  for (const cudaUUID_t& uuid : uuids) {
    add_once(distinct, uuid_text(uuid));
    if (uuid_text(uuid) == uuid_text(properties.uuid)) ++choice.ranks_on_it;
  }
  choice.any_shared = distinct.size() < uuids.size();
  if (choice.any_shared && !request.share_gpus) {
    throw usage_error(concat(uuids.size(), " ranks on one host have only ", distinct.size(),
                             distinct.size() == 1 ? " GPU" : " GPUs",
                             "; start one rank per GPU, or pass --share-gpus to test with shared ones"));
  }
  check_cuda(cudaSetDevice(device), "cudaSetDevice");
  return choice;
}

}  // namespace collbench::detail
