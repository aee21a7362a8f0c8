// Turns a repetition's samples and observations into results. No other code in the measuring fills one.
#pragma once

#include <collbench/detail/measure/prepared_comparison.hpp>
#include <collbench/detail/measure/sample_store.hpp>
#include <collbench/detail/model/row.hpp>
#include <collbench/detail/stats/straggler.hpp>
#include <map>

namespace collbench::detail::measure {

/// What a repetition found out beside its samples.
struct observations {
  struct of_contender {
    model::ceiling bound;
    std::string chosen;
    std::optional<model::overlap_figures> overlap;
    std::vector<timeline_span> timeline;
    double queuing = 0;  ///< Of a sample, on the device's clock.
  };

  std::vector<of_contender> contenders;
  std::size_t calls = 1;  ///< In a sample.
  model::core_state cores{};
  std::optional<std::size_t> late_starts{};
  model::gpu_state gpu{};
};

class result_builder {
 public:
  result_builder(const job& on, prepared_comparison& prepared, const std::vector<membership>& members)
      : job_(&on),
        prepared_(&prepared),
        compared_(&prepared.compared()),
        everyone_(prepared.ranks().everyone.get()),
        members_(&members) {}

  /// Collective over the participants. One result for each contender, complete on the first of them.
  [[nodiscard]] std::vector<model::result> build(const sample_store& store, const observations& seen) const {
    prepared_->settle_errors();
    std::vector<model::result> results(compared_->contenders.size());
    for (std::size_t m = 0; m < results.size(); ++m) {
      results[m].ended = prepared_->statuses().of(m).ended;
      results[m].reason = prepared_->statuses().of(m).reason;
    }
    const std::vector<std::size_t> live = prepared_->live_contenders();
    const std::vector<stats::estimate> found =
        everyone_->leads() ? store.estimates(live) : std::vector<stats::estimate>{};
    const placement_by_rank placed =
        compared_->binding.is_inherit() ? placement_by_rank{} : read_binding_back(live);
    for (std::size_t i = 0; i < live.size(); ++i) {
      const contender_samples& samples = store.of(live[i]);
      model::result& r = results[live[i]];
      if (job_->method().keeps_samples) r.by_rank = by_world_rank(everyone_->gather<double>(samples.own));
      if (store.has_groups()) r.by_group = by_group(samples.of_group);
      add_counters(r, live[i]);
      r.timeline = seen.contenders[live[i]].timeline;
      add_errors(r, live[i]);
      if (!everyone_->leads()) continue;
      r.estimate = found[i];
      r.calls = r.estimate.time.samples * seen.calls;
      r.bytes = compared_->bytes();
      r.ranks = compared_->call.ranks;
      r.groups = everyone_->size() / r.ranks;
      r.bus_factor = compared_->collective->bus_factor(compared_->call);
      if (compared_->contenders.size() > 1) r.baseline = compared_->contenders[live[0]].full_name();
      r.cpus = placed.cpus;
      r.memory_nodes = placed.memory_nodes;
      if (everyone_->size() > 1) r.slowest_rank = stats::consistently_slowest(samples.slowest_rank);
      r.bound = seen.contenders[live[i]].bound;
      r.chosen = seen.contenders[live[i]].chosen;
      if (const allocator_instance* supplier = prepared_->buffers().supplier_of(live[i]))
        r.allocator = supplier->spec().name;
      r.overlap = seen.contenders[live[i]].overlap;
      r.cores = seen.cores;
      if (compared_->contenders[live[i]].runs->transport.memory->on_gpu()) r.gpu = seen.gpu;
      r.queuing = seen.contenders[live[i]].queuing / static_cast<double>(seen.calls);
      r.late_starts = seen.late_starts;
    }
    return results;
  }

 private:
  struct placement_by_rank {
    std::vector<std::string> cpus;
    std::vector<std::string> memory_nodes{};
  };

  /// Collective over the participants. The host's clock would time only the queuing of a GPU's work, and a
  /// replay runs no phase at all, so neither gets a number.
  void add_counters(model::result& r, std::size_t m) const {
    r.timeline_is_of_queuing = compared_->contenders[m].runs->transport.memory->on_gpu();
    const bool with_phases = !r.timeline_is_of_queuing && compared_->calling.replays == 0;
    for (const auto& [name, value] :
         largest_over_ranks(*everyone_, prepared_->driver_of(m).counters(with_phases)))
      model::set_counter(r, name, value);
  }

  /// Collective over the participants. They are the worst rank's.
  void add_errors(model::result& r, std::size_t m) const {
    const validate::error_tally* errors = prepared_->buffers().errors_of(m);
    if (errors == nullptr || job_->method().checks == 0) return;
    r.error_rms = everyone_->largest(errors->rms()).value;
    r.error_max = everyone_->largest(errors->largest()).value;
  }

  [[nodiscard]] placement_by_rank read_binding_back(const std::vector<std::size_t>& live) const {
    placement_by_rank found{by_world_rank(everyone_->gather_text(number_ranges(system::current_cpus())))};
    for (const std::size_t m : live) {
      if (compared_->contenders[m].runs->transport.memory->on_gpu()) continue;
      const std::vector<int> nodes =
          job_->verify_pages(compared_->binding, prepared_->buffers().of(m).arena());
      found.memory_nodes = by_world_rank(everyone_->gather_text(number_ranges(nodes)));
      break;
    }
    return found;
  }

  /// Ranks that the topology leaves out get an empty value.
  template <std::default_initializable T>
  [[nodiscard]] std::vector<T> by_world_rank(std::vector<T> of_participants) const {
    std::vector<T> all(of_participants.empty() ? 0 : members_->size());
    for (std::size_t rank = 0, next = 0; rank < all.size(); ++rank) {
      if ((*members_)[rank].group >= 0) all[rank] = std::move(of_participants[next++]);
    }
    return all;
  }

  /// Collective over the participants. One rank of each group has its `samples`, and the first participant
  /// gets the result.
  [[nodiscard]] std::vector<model::group_time> by_group(const std::vector<double>& samples) const {
    const std::vector<double> mine =
        samples.empty() ? samples : std::vector{stats::summarise(samples).median};
    const std::vector<std::vector<double>> medians = by_world_rank(everyone_->gather<double>(mine));
    std::map<int, model::group_time> groups;
    for (std::size_t rank = 0; rank < medians.size(); ++rank) {
      if ((*members_)[rank].group < 0) continue;
      model::group_time& g = groups[(*members_)[rank].group];
      g.ranks.push_back(static_cast<int>(rank));
      if (!medians[rank].empty()) g.time = medians[rank][0];
    }
    std::vector<model::group_time> all;
    all.reserve(groups.size());
    for (auto& [number, g] : groups) all.push_back(std::move(g));
    return all;
  }

  const job* job_;
  prepared_comparison* prepared_;
  const plan::comparison* compared_;
  const system::communicator* everyone_;
  const std::vector<membership>* members_;
};

}  // namespace collbench::detail::measure
