// What NVIDIA's management library knows of the GPUs. It comes with the driver, so it is loaded at run time.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <collbench/core/hardware.hpp>
#include <collbench/detail/util/hash.hpp>
#include <collbench/detail/util/text.hpp>
#include <cstdio>

namespace collbench::detail::system {

inline std::string pci_address(unsigned domain, unsigned bus, unsigned slot, unsigned function = 0) {
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", domain, bus, slot, function);
  return text.data();
}

struct link_end {
  /// As nvmlIntNvLinkDeviceType_t.
  static constexpr int gpu = 0;
  static constexpr int cpu = 1;
  static constexpr int nvswitch = 2;

  int type = -1;
  std::string address{};
};

/// A number that NVML does not give is -1.
struct gpu_report {
  std::string name;
  std::string address;
  int capability = -1;
  int pcie_generation = -1;  ///< The most that the GPU and its slot share; an idle link drops below it.
  int pcie_width = -1;
  int pcie_full_width = -1;
  int inactive_links = 0;
  std::vector<link_end> link_ends;  ///< Of each active NVLink.
  int processes = -1;
  bool partitioned = false;
  std::uint64_t domain = 0;

  [[nodiscard]] int switch_links() const {
    return static_cast<int>(std::count_if(link_ends.begin(), link_ends.end(), [](const link_end& end) {
      return end.type == link_end::nvswitch;
    }));
  }
};

struct gpu_speed {
  int sm_megahertz = -1;
  unsigned long long reasons = 0;  ///< NVML's bits for why the clock is not at its highest.
};

struct throttle_cause {
  unsigned long long bits;
  std::string_view name;
};

/// An idle GPU, and a clock that somebody has set, are no throttling. The board's own brake has a bit, which
/// comes with a second one if the cause is heat or power.
inline constexpr std::array<throttle_cause, 3> throttle_causes{
    {{0x04 | 0x80, "power"}, {0x20 | 0x40, "heat"}, {0x08, "hardware"}}};

class nvml {
 public:
  explicit nvml(const char* library = "libnvidia-ml.so.1")
      : library_(dlopen(library, RTLD_NOW | RTLD_LOCAL)), running_(call("nvmlInit_v2") == success) {}
  nvml(const nvml&) = delete;
  nvml& operator=(const nvml&) = delete;

  ~nvml() {
    if (running_) call("nvmlShutdown");
    if (library_ != nullptr) dlclose(library_);
  }

  [[nodiscard]] bool running() const { return running_; }

  [[nodiscard]] std::string driver_version() const {
    std::array<char, 96> text{};
    call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size()));
    return text.data();
  }

  /// The latest CUDA that the driver runs, as 13000.
  [[nodiscard]] int driver_cuda() const { return number("nvmlSystemGetCudaDriverVersion"); }

  [[nodiscard]] std::vector<gpu_report> gpus() const {
    std::vector<gpu_report> all;
    for (int index = 0; index < number("nvmlDeviceGetCount_v2"); ++index) {
      void* gpu = nullptr;
      if (call("nvmlDeviceGetHandleByIndex_v2", index, &gpu) == success) all.push_back(report_on(gpu));
    }
    return all;
  }

  /// Of the GPU at that PCI address.
  [[nodiscard]] gpu_speed speed_of(const std::string& pci_address) const {
    constexpr int sm = 1;  // NVML_CLOCK_SM
    void* gpu = nullptr;
    if (call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &gpu) != success) return {};
    gpu_speed speed{number("nvmlDeviceGetClockInfo", gpu, sm)};
    call("nvmlDeviceGetCurrentClocksThrottleReasons", gpu, &speed.reasons);
    return speed;
  }

 private:
  static constexpr int success = 0;
  static constexpr int insufficient_size = 7;
  static constexpr int most_links = 36;  // NVML_NVLINK_MAX_LINKS

  /// Laid out as nvmlPciInfo_t.
  struct pci_info {
    std::array<char, 16> short_id;
    unsigned domain, bus, slot, device_id, subsystem_id;
    std::array<char, 32> id;
  };

  /// Laid out as nvmlGpuFabricInfo_v2_t.
  struct fabric_info {
    unsigned version = sizeof(fabric_info) | 2U << 24U;
    std::array<char, 16> cluster{};
    int status = 0;
    unsigned clique = 0;
    unsigned char state = 0;
    unsigned health = 0;
  };

  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {  // NOLINT(modernize-use-nodiscard)
    void* function = library_ == nullptr ? nullptr : dlsym(library_, name);
    return function == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  template <class... Arguments>
  [[nodiscard]] int number(const char* name, Arguments... arguments) const {
    int value = 0;
    return call(name, arguments..., &value) == success ? value : -1;
  }

  template <class... Arguments>
  [[nodiscard]] std::string address(const char* name, Arguments... arguments) const {
    pci_info pci{};
    return call(name, arguments..., &pci) == success ? pci_address(pci.domain, pci.bus, pci.slot) : "";
  }

  /// As NCCL reads it: switches within one host register their GPUs too, but under a cluster of zeros.
  [[nodiscard]] std::uint64_t domain_of(void* gpu) const {
    constexpr unsigned char completed = 3;
    fabric_info fabric;
    if (call("nvmlDeviceGetGpuFabricInfoV", gpu, &fabric) != success || fabric.state != completed ||
        fabric.status != success || fabric.cluster == fabric_info{}.cluster)
      return 0;
    return mix_text(mix(0, fabric.clique), {fabric.cluster.data(), fabric.cluster.size()});
  }

  gpu_report report_on(void* gpu) const {
    gpu_report report;
    std::array<char, 96> name{};
    call("nvmlDeviceGetName", gpu, name.data(), static_cast<unsigned>(name.size()));
    report.name = name.data();
    report.address = address("nvmlDeviceGetPciInfo_v3", gpu);
    int major = 0;
    const int minor = number("nvmlDeviceGetCudaComputeCapability", gpu, &major);
    if (minor >= 0) report.capability = 10 * major + minor;
    report.pcie_generation = number("nvmlDeviceGetMaxPcieLinkGeneration", gpu);
    report.pcie_width = number("nvmlDeviceGetCurrPcieLinkWidth", gpu);
    report.pcie_full_width = number("nvmlDeviceGetMaxPcieLinkWidth", gpu);
    for (int link = 0; link < most_links; ++link) {
      const int state = number("nvmlDeviceGetNvLinkState", gpu, link);
      if (state == 0) ++report.inactive_links;
      if (state == 1)
        report.link_ends.push_back({number("nvmlDeviceGetNvLinkRemoteDeviceType", gpu, link),
                                    address("nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link)});
    }
    int mig_now = 0;
    int mig_pending = 0;
    report.partitioned = call("nvmlDeviceGetMigMode", gpu, &mig_now, &mig_pending) == success && mig_now == 1;
    report.domain = domain_of(gpu);
    // Given no room, it answers with the number that it would need room for.
    int processes = 0;
    const int answer =
        call("nvmlDeviceGetComputeRunningProcesses_v3", gpu, &processes, static_cast<void*>(nullptr));
    if (answer == success || answer == insufficient_size) report.processes = processes;
    return report;
  }

  void* library_;
  bool running_;
};

/// NVML lists only the GPUs that the control group allows, but all of their links.
inline void add_gpus(hardware& host, const std::vector<gpu_report>& reports) {
  host.gpus.clear();
  host.gpu_links_known = true;
  for (const gpu_report& report : reports)
    host.gpus.push_back({{.name = report.name,
                          .address = report.address,
                          .pcie = pcie_link::of(report.pcie_generation, std::max(report.pcie_width, 0))}});
  for (std::size_t i = 0; i < reports.size(); ++i) {
    gpu_device& gpu = host.gpus[i];
    gpu.links_to.resize(reports.size());
    gpu.partitioned = reports[i].partitioned;
    gpu.domain = reports[i].domain;
    gpu.switch_links = reports[i].switch_links();
    for (const link_end& end : reports[i].link_ends) {
      if (end.type == link_end::nvswitch || end.type == link_end::cpu) continue;
      // A virtual machine may give a GPU's own address as the far end.
      const std::optional<std::size_t> peer = host.gpu_at(end.address);
      if (peer && *peer != i) {
        ++gpu.links_to[*peer];
      } else if (end.type == link_end::gpu) {
        ++gpu.links_to_unseen;
      } else {
        host.gpu_links_known = false;
      }
    }
    host.set_nvlink(nvlink_generation_of(reports[i].capability));
    // The bridges of GA102 cards run slower than the A100's links.
    if (reports[i].capability == 86) host.gpu_link_rate = 14.0625e9;
  }
}

}  // namespace collbench::detail::system
