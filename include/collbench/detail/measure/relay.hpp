// Sends results from the rank that led a case to rank 0, for a topology that leaves rank 0 out.
#pragma once

#include <collbench/detail/model/row.hpp>
#include <collbench/detail/system/communicator.hpp>

namespace collbench::detail::measure {

/// Collective over `between`, whose rank 1 has the results.
inline void relay_to_rank_0(const system::communicator& between, std::vector<model::result>& results) {
  results.resize(between.broadcast(results.size(), 1));
  for (model::result& r : results) {
    const std::string text = between.broadcast_text(model::relay_text(r), 1);
    if (between.leads()) r = model::relayed_result(text);
    r.timeline_is_of_queuing = between.broadcast(r.timeline_is_of_queuing, 1);
    r.timeline.resize(between.broadcast(r.timeline.size(), 1));
    between.broadcast_bytes(std::as_writable_bytes(std::span(r.timeline)), 1);
    r.by_rank.resize(between.broadcast(r.by_rank.size(), 1));
    for (std::vector<double>& samples : r.by_rank) {
      samples.resize(between.broadcast(samples.size(), 1));
      between.broadcast_bytes(std::as_writable_bytes(std::span(samples)), 1);
    }
  }
}

}  // namespace collbench::detail::measure
