// What a schedule costs, and the least that any could.
#pragma once

#include <collbench/detail/schedule/rounds.hpp>
#include <set>

namespace collbench::detail::schedule {

struct costs {
  std::size_t rounds = 0;
  std::size_t messages = 0;
  double sent = 0;        ///< By all ranks, in multiples of the call's size.
  double most_sent = 0;   ///< By one rank, in the same unit.
  std::size_t peers = 1;  ///< The most that a rank sends to, or receives from, in one round.
};

inline costs costs_of(const scope& of, const placed_rounds& form) {
  costs found;
  for (const std::vector<round>& rounds : form.ranks) {
    std::size_t chunks = 0;
    for (const round& each : rounds) {
      std::set<std::size_t> receivers;
      std::set<std::size_t> senders;
      for (const message& m : each.messages) {
        (m.sends ? receivers : senders).insert(m.peer);
        found.rounds = std::max(found.rounds, each.number);
        found.messages += m.sends ? 1 : 0;
        chunks += m.sends ? m.count : 0;
      }
      found.peers = std::max({found.peers, receivers.size(), senders.size()});
    }
    const double sent = share_of(chunks, of.chunks);
    found.sent += sent;
    found.most_sent = std::max(found.most_sent, sent);
  }
  return found;
}

/// Each bound holds on its own: no schedule need reach them all at once.
inline costs lower_bounds(const scope& of, std::size_t peers) {
  const std::size_t others = of.ranks - 1;
  // For every rank to hear from every other, one-way messages must first gather and then spread.
  costs least{.messages = of.collective->rooted ? others : 2 * others,
              .sent = static_cast<double>(of.collective->name == all_reduce<>::name ? 2 * others : others),
              .peers = peers};
  least.most_sent =
      of.collective->rooted ? std::min(least.sent, 1.0) : least.sent / static_cast<double>(of.ranks);
  for (std::size_t reached = 1; reached < of.ranks; reached *= peers + 1) ++least.rounds;
  return least;
}

}  // namespace collbench::detail::schedule
