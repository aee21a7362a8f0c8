// A stand-in for libnvidia-ml.so.1. MOCK_NVML lists the GPUs that it shows, each as seven words:
//   BUS CAPABILITY MIG CLUSTER CLIQUE FABRIC_STATE LINKS
// LINKS has a character for each link: s to a switch, c to a CPU, a digit to the GPU on that bus, ? to
// something that NVML does not name, and - if it is inactive.
// MOCK_NVML_SPEED has the SM clock of them all in MHz, and NVML's bits for why it is no higher.
#include <array>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace {

constexpr int success = 0;
constexpr int invalid_argument = 2;
constexpr int not_supported = 3;
constexpr int version_mismatch = 25;

struct gpu {
  unsigned bus = 0;
  int capability = 0;
  unsigned mig = 0;
  unsigned cluster = 0;
  unsigned clique = 0;
  unsigned state = 0;
  std::string links;
};

struct pci_info {
  std::array<char, 16> short_id;
  unsigned domain, bus, slot;
};

struct fabric_info {
  unsigned version;
  std::array<unsigned char, 16> cluster;
  int status;
  unsigned clique;
  unsigned char state;
  unsigned health;
};

std::vector<gpu> gpus;
unsigned megahertz = 0;
unsigned long long reasons = 0;

template <class T>
int answer(T* place, T value) {
  *place = value;
  return success;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  const char* text = std::getenv("MOCK_NVML");
  std::istringstream words(text == nullptr ? "" : text);
  gpus.clear();
  for (gpu g; words >> g.bus >> g.capability >> g.mig >> g.cluster >> g.clique >> g.state >> g.links;)
    gpus.push_back(g);
  if (const char* speed = std::getenv("MOCK_NVML_SPEED")) std::istringstream(speed) >> megahertz >> reasons;
  return success;
}

int nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, static_cast<unsigned>(gpus.size())); }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, gpu** g) { return answer(g, &gpus.at(index)); }
int nvmlDeviceGetPciInfo_v3(gpu* g, pci_info* pci) { return answer(pci, {{}, 0, g->bus, 0}); }
int nvmlDeviceGetMaxPcieLinkGeneration(gpu* /*g*/, unsigned* generation) { return answer(generation, 4U); }
int nvmlDeviceGetCurrPcieLinkWidth(gpu* /*g*/, unsigned* width) { return answer(width, 16U); }

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, gpu** g) {
  for (gpu& each : gpus) {
    if (each.bus == std::strtoul(address + 5, nullptr, 16)) return answer(g, &each);
  }
  return invalid_argument;
}

int nvmlDeviceGetClockInfo(gpu* /*g*/, int type, unsigned* clock) {
  return type == 1 && megahertz != 0 ? answer(clock, megahertz) : not_supported;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(gpu* /*g*/, unsigned long long* bits) {
  return answer(bits, reasons);
}

int nvmlDeviceGetCudaComputeCapability(gpu* g, int* major, int* minor) {
  *major = g->capability / 10;
  return answer(minor, g->capability % 10);
}

int nvmlDeviceGetMigMode(gpu* g, unsigned* now, unsigned* pending) {
  *now = g->mig;
  return answer(pending, g->mig);
}

int nvmlDeviceGetNvLinkState(gpu* g, unsigned link, int* active) {
  return link < g->links.size() ? answer(active, g->links[link] == '-' ? 0 : 1) : invalid_argument;
}

int nvmlDeviceGetNvLinkRemoteDeviceType(gpu* g, unsigned link, int* type) {
  const char end = g->links.at(link);
  return answer(type, end == 's' ? 2 : end == 'c' ? 1 : end == '?' ? 0xff : 0);
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(gpu* g, unsigned link, pci_info* pci) {
  const auto bus = static_cast<unsigned>(g->links.at(link) - '0');
  return bus < 10 ? answer(pci, {{}, 0, bus, 0}) : not_supported;
}

int nvmlDeviceGetGpuFabricInfoV(gpu* g, fabric_info* fabric) {
  if (fabric->version != 0x02000024) return version_mismatch;
  fabric->cluster.back() = static_cast<unsigned char>(g->cluster);
  fabric->status = success;
  fabric->clique = g->clique;
  return answer(&fabric->state, static_cast<unsigned char>(g->state));
}
}
