// The environment's variables that steer communication libraries, and no others.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace collbench::detail {

inline std::map<std::string, std::string> library_settings() {
  std::map<std::string, std::string> found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto starts_with_any = [text](std::initializer_list<std::string_view> prefixes) {
      return std::any_of(prefixes.begin(), prefixes.end(),
                         [text](std::string_view prefix) { return text.starts_with(prefix); });
    };
    // Open MPI's launcher passes each rank its identity, addresses and keys in the same way.
    const bool launchers =
        starts_with_any({"OMPI_MCA_orte_", "OMPI_MCA_ess", "OMPI_MCA_pmix", "OMPI_MCA_initial_wdir=",
                         "OMPI_MCA_num_procs=", "OMPI_MCA_shmem_RUNTIME_QUERY_hint=", "OMPI_MCA_cpu_type="});
    if (!launchers && starts_with_any({"NCCL_", "UCX_", "UCC_", "OMPI_MCA_", "I_MPI_", "MPIR_CVAR_"}) &&
        !text.starts_with("MPIR_CVAR_CH3_INTERFACE_HOSTNAME="))
      found.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  return found;
}

}  // namespace collbench::detail
