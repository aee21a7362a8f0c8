// Finds the ceiling for a case: from --peak, from the links, or by timing a copy.
#pragma once

#include <collbench/detail/measure/job.hpp>
#include <collbench/detail/model/network_ceiling.hpp>
#include <collbench/detail/system/network.hpp>
#include <cstring>

namespace collbench::detail::measure {

/// Collective over the participants. The answer is the lowest of its ranks'.
class ceiling_finder {
 public:
  ceiling_finder(job& on, participants& ranks, const plan::comparison& compared)
      : job_(&on), participants_(&ranks), compared_(&compared) {}

  /// It may overwrite the host memory's arena.
  model::ceiling find(const registry::transport_spec& transport) {
    const std::string_view collective = compared_->collective->name;
    const int ranks = compared_->call.ranks;
    // Data can be on its way before the last rank arrives, and the time starts.
    if (ranks == 1 || compared_->bytes() == 0 || compared_->calling.arrival.skewed()) return {};
    if (job_->method().peak != 0) return model::ceiling_from_peak(job_->method().peak, collective, ranks);
    // With equal blocks, all_gather_v moves what all_gather does.
    const bool as_if_even = collective.ends_with("_v") && compared_->call.traffic == nullptr;
    const std::string_view as = collective.substr(0, collective.size() - (as_if_even ? 2 : 0));
    if (simulated || !compared_->collective->built_in || !model::has_link_ceiling(as, ranks)) return {};
    const bool copies = !transport.memory->on_gpu() && !participants_->spans_hosts;
    const std::size_t bytes =
        copies ? std::clamp<std::size_t>(std::bit_floor(compared_->bytes()), 64_KiB, 32_MiB) : 0;
    const auto [known, added] =
        participants_->ceilings.try_emplace(copies ? concat(bytes) : concat(transport.memory->name, as));
    if (added) known->second = lowest(copies ? copy_rate(transport, bytes) : from_links(transport, as));
    model::ceiling found = known->second;
    // Where ranks share memory, a rank need move no more than its input into its output.
    if (const double factor = compared_->collective->bus_factor(compared_->call); copies && factor > 1) {
      found.rate *= factor;
      found.source += ", times the bus factor";
    }
    return found;
  }

 private:
  [[nodiscard]] model::ceiling lowest(const model::ceiling& mine) const {
    const system::communicator& everyone = *participants_->everyone;
    const system::ranked_value worst = everyone.largest(-mine.rate);
    return {-worst.value, everyone.largest(mine.limit).value,
            everyone.broadcast(mine.switch_reduces, worst.rank),
            everyone.broadcast_text(mine.source, worst.rank)};
  }

  /// All ranks copy at once, back and forth between the halves of one buffer.
  [[nodiscard]] model::ceiling copy_rate(const registry::transport_spec& transport, std::size_t bytes) const {
    job_->guard().enter(system::phase::buffers);
    const std::size_t half = bytes / 2;
    std::byte* arena = job_->memory(transport.memory).reserve(bytes);
    if (participants_->everyone->largest(arena == nullptr ? 1 : 0).value != 0) return {};
    std::memset(arena, 1, bytes);
    double quickest = std::numeric_limits<double>::max();
    for (std::size_t round = 0; round < (bytes < 4_MiB ? 6 : 2); ++round) {
      participants_->everyone->barrier();
      const clock::time_point start = clock::now();
      std::memcpy(arena + round % 2 * half, arena + (round + 1) % 2 * half, half);
      asm volatile("" : : "r"(arena) : "memory");
      quickest = std::min(quickest, seconds_since(start));
    }
    return {.rate = static_cast<double>(half) / quickest,
            .source = "a rank's measured copy rate while all copy"};
  }

  [[nodiscard]] model::ceiling from_links(const registry::transport_spec& transport,
                                          std::string_view collective) const {
    // Ranks that share a GPU talk through sockets, or not over any link.
    if (participants_->everyone->largest(job_->memory(transport.memory).shared() ? 1 : 0).value != 0)
      return {};
    const model::rank_site mine = job_->site_on(transport);
    const std::vector<model::rank_site> group = participants_->group->all_gather(mine);
    model::domain_share share = model::share_of(group, mine);
    hardware host = mine.gpu == 0 ? hardware{} : job_->gpus();
    if (participants_->spans_hosts) {
      double crossing = participants_->group_on_host->leads() && share.domains > 1 ? 1 : 0;
      participants_->everyone->on_this_host()->add_up({&crossing, 1});
      share.groups_here = static_cast<int>(crossing);
      // Groups within one host, beside others that cross, do not set the ceiling.
      if (participants_->group_on_host->size() == share.ranks)
        return {.rate = std::numeric_limits<double>::max(), .limit = 0};
      host.nics = system::nics_among(system::network_ports());
      share.gpus_on_host = mine.gpu == 0 ? 0 : system::installed_gpus();
    }
    return model::ceiling_of_rank(host, group, mine, share, collective);
  }

  job* job_;
  participants* participants_;
  const plan::comparison* compared_;
};

}  // namespace collbench::detail::measure
