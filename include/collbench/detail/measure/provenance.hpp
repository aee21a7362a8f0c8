// Gathers the settings, libraries and build that a results file records.
#pragma once

#include <sys/utsname.h>

#include <collbench/detail/model/job_facts.hpp>
#include <collbench/detail/plan/options.hpp>
#include <collbench/detail/registry/schedule_source.hpp>
#include <collbench/detail/system/effects.hpp>
#include <collbench/detail/system/network.hpp>
#include <collbench/detail/util/compiler.hpp>
#include <collbench/detail/util/hash.hpp>

#ifdef COLLBENCH_LINKS_RUNNER
/// From the user's build, as lines of NAME=VALUE.
extern "C" const char* collbench_build_facts();
#endif

namespace collbench::detail::measure {

/// Call it before MPI starts, which then finds its components loaded. Loading them twice takes 0.2 s.
inline void prepare_provenance(const plan::options& o) {
  if (!o.benchmark.list && o.help.empty() &&
      std::none_of(o.output.recorded.begin(), o.output.recorded.end(), system::library_behind))
    mpi_tools_running();
}

inline system::named_values facts_of_this_rank(const plan::options& o, const std::string& transports) {
  const system::effect_finder effects(transports);
  utsname system{};
  uname(&system);
  system::named_values facts{{"kernel", concat(system.release, " ", system.machine)},
                             {"nvidia_driver", system::first_line_of("/sys/module/nvidia/version")}};
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; !facts.contains("cpu") && std::getline(cpus, line);) {
    if (line.starts_with("model name")) facts["cpu"] = line.substr(line.find(':') + 2);
  }
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  for (const system::loaded_library& library : effects.libraries()) {
    const std::string name = library.name();
    if (system::starts_with_any(name, {"libmpi", "libucp.", "libucc.", "libnccl", "libcudart", "libhcoll",
                                       "libsharp", "libfabric", "libpmix", "libhwloc"}))
      facts["files/" + name.substr(0, name.find(".so"))] = std::filesystem::weakly_canonical(library.path);
  }
  if (const auto version = reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, "ucp_get_version_string"));
      version != nullptr && system::mpi_runs_on_ucx())
    facts["ucx_under_mpi"] = version();
  const system::named_values settings = system::library_settings(o.output.recorded);
  for (const auto& [name, value] : settings) {
    facts["settings/" + name] = value;
    if (!contains(o.output.recorded, name)) continue;
    if (const std::string reason = effects.why_unread(name, value); !reason.empty())
      facts["unread/" + name] = reason;
  }
  for (const auto& [name, value] : system::nccl_file_settings()) facts["nccl_files/" + name] = value;
  for (const auto& [name, value] : system::effective_mpi_parameters(settings))
    facts["mpi_parameters/" + name] = value;
  int level = 0;
  PMPI_Query_thread(&level);
  facts["mpi_threads"] = level == MPI_THREAD_SINGLE       ? "single"
                         : level == MPI_THREAD_FUNNELED   ? "funneled"
                         : level == MPI_THREAD_SERIALIZED ? "serialized"
                                                          : "multiple";
  const std::optional<bool> debug = system::mpi_is_debug_build();
  facts["mpi_build"] = !debug ? "unknown" : *debug ? "debug" : "release";
  return facts;
}

inline system::named_values facts_of_the_job() {
  std::error_code gone;
  system::named_values facts{{"program", std::filesystem::read_symlink("/proc/self/exe", gone)},
                             {"directory", std::filesystem::current_path(gone)},
                             {"build/compiler", COLLBENCH_COMPILER}};
#ifdef COLLBENCH_LINKS_RUNNER
  for (const std::string& line : split(collbench_build_facts(), '\n'))
    facts["build/" + line.substr(0, line.find('='))] =
        join(arguments_to_store(split(line.substr(line.find('=') + 1), ' ')), " ");
#endif
  for (const char* name :
       {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_JOB_PARTITION", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"}) {
    if (const auto value = environment(name)) facts[concat("scheduler/", name)] = *value;
  }
  return facts;
}

/// Collective over the world. Only the first rank with each environment sends it.
inline model::provenance gather_provenance(const system::communicator& world, const plan::options& o,
                                           const std::string& transports) {
  std::string mine;
  for (const auto& [name, value] : facts_of_this_rank(o, transports))
    mine.append(name).append(1, '\0').append(value).append(1, '\0');
  const std::vector<std::uint64_t> digests = world.all_gather(mix_text(0, mine));
  const std::uint64_t digest = digests[static_cast<std::size_t>(world.rank())];
  const std::vector<std::string> texts = world.gather_text(
      std::find(digests.begin(), digests.end(), digest) - digests.begin() == world.rank() ? mine : "");
  model::provenance found{arguments_to_store(o.command), facts_of_the_job(), {}};
  for (const plan::traffic_choice& choice : o.selection.traffic) {
    if (world.leads() && !choice.path.empty())
      found.job["traffic/" + split(choice.path, '/').back()] = concat(mix_text(0, choice.text));
  }
  if (const plan::workload_options& workload = o.selection.workload; world.leads() && !workload.path.empty())
    found.job["workload/" + split(workload.path, '/').back()] = concat(mix_text(0, workload.text));
  for (const plan::input_choice& choice : o.selection.inputs) {
    if (world.leads() && !choice.path.empty())
      found.job["inputs/" + split(choice.path, '/').back()] = concat(choice.digest);
  }
  for (const std::string& item : o.selection.algorithms) {
    if (!registry::names_schedule(item)) continue;
    std::string& of_name = found.job["schedules/" + split(item, '/').back()];
    of_name += concat(of_name.empty() ? "" : " ", registry::schedule_source::get().digest(item));
  }
  std::map<std::uint64_t, std::size_t> index_of;
  for (std::size_t rank = 0; rank < texts.size(); ++rank) {
    const auto [entry, added] = index_of.try_emplace(digests[rank], found.environments.size());
    if (added) found.environments.emplace_back();
    model::shared_environment& shared = found.environments[entry->second];
    shared.ranks.push_back(static_cast<int>(rank));
    const std::vector<std::string> parts = split(texts[rank], '\0');
    for (std::size_t i = 0; i + 1 < parts.size(); i += 2) shared.facts[parts[i]] = parts[i + 1];
  }
  found.find_differences();
  return found;
}

}  // namespace collbench::detail::measure
