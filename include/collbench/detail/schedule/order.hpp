// What each step waits for, and an order in which all can run. Sends are buffered, as in MSCCL.
#pragma once

#include <collbench/detail/schedule/program.hpp>
#include <collbench/detail/util/wrong_schedule.hpp>
#include <map>

namespace collbench::detail::schedule {

/// Throws wrong_schedule if the messages do not match, or some step can never run.
class step_order {
 public:
  explicit step_order(const program& p)
      : awaited(p.steps.size(), none), sender(p.steps.size(), none), position(p.steps.size(), none) {
    link_dependencies(p);
    link_messages(p);
    run(p);
  }

  std::vector<std::size_t> awaited;   ///< For each step, the one whose end fulfils its dependency, or none.
  std::vector<std::size_t> sender;    ///< For each step, the one whose message it receives, or none.
  std::vector<std::size_t> position;  ///< Of each step in `sequence`.
  std::vector<std::size_t> sequence;

 private:
  /// A block publishes only how far it has come, so a later step that publishes ends the wait too.
  void link_dependencies(const program& p) {
    std::vector<std::size_t> publisher(p.steps.size(), none);
    for (std::size_t s = p.steps.size(); s-- != 0;) {
      if (s + 1 != p.block_of(s).end) publisher[s] = publisher[s + 1];
      if (p.steps[s].publishes) publisher[s] = s;
    }
    for (std::size_t s = 0; s < p.steps.size(); ++s) {
      const step& waiting = p.steps[s];
      if (waiting.awaited_block == none) continue;
      const auto never = [&](std::string_view why) {
        return wrong_schedule(concat("deadlock: ", p.step_name(s), " waits for block ", waiting.awaited_block,
                                     " step ", waiting.awaited_step, ", ", why));
      };
      const std::vector<std::size_t>& blocks = p.parts[p.block_of(s).rank].blocks;
      if (waiting.awaited_block >= blocks.size()) throw never("but its rank has no such block");
      const block& other = p.blocks[blocks[waiting.awaited_block]];
      if (waiting.awaited_step < other.end - other.first)
        awaited[s] = publisher[other.first + waiting.awaited_step];
      if (awaited[s] == none)
        throw never("but from there on that block has no step with hasdep=\"1\" but nops");
    }
  }

  struct connection {
    std::vector<std::size_t> sends;
    std::vector<std::size_t> receives;
  };

  static void attach(const program& p, std::vector<std::size_t>& side, std::size_t s, std::size_t peer) {
    if (peer == none) throw wrong_schedule(p.step_name(s) + " needs a peer that its block does not name");
    if (!side.empty() && p.steps[side.back()].block != p.steps[s].block)
      throw wrong_schedule(concat("race: ", p.step_name(side.back()), " and ", p.step_name(s),
                                  " are in two blocks, but use one connection with rank ", peer,
                                  " on channel ", p.block_of(s).channel));
    side.push_back(s);
  }

  void link_messages(const program& p) {
    std::map<std::array<std::size_t, 3>, connection> connections;
    for (std::size_t s = 0; s < p.steps.size(); ++s) {
      const block& b = p.block_of(s);
      if (p.steps[s].kind->sends)
        attach(p, connections[{b.rank, b.sends_to, b.channel}].sends, s, b.sends_to);
      if (p.steps[s].kind->receives)
        attach(p, connections[{b.receives_from, b.rank, b.channel}].receives, s, b.receives_from);
    }
    for (const auto& [key, ends] : connections) {
      const std::size_t matched = std::min(ends.sends.size(), ends.receives.size());
      for (std::size_t k = 0; k < matched; ++k) {
        const std::size_t from = ends.sends[k];
        const std::size_t to = ends.receives[k];
        if (p.steps[from].count != p.steps[to].count)
          throw wrong_schedule(concat(p.step_name(from), " sends with cnt ", p.steps[from].count, ", but ",
                                      p.step_name(to), " receives that message with cnt ",
                                      p.steps[to].count));
        sender[to] = from;
      }
      if (ends.receives.size() > matched)
        throw wrong_schedule(concat("deadlock: ", p.step_name(ends.receives[matched]),
                                    " waits for a message that rank ", key[0], " never sends on channel ",
                                    key[2]));
      if (ends.sends.size() > matched)
        throw wrong_schedule(concat(p.step_name(ends.sends[matched]), " sends a message that rank ", key[1],
                                    " never receives on channel ", key[2]));
    }
  }

  /// The step of another block that must run first; none if there is none left.
  [[nodiscard]] std::size_t obstacle(std::size_t s) const {
    for (const std::size_t other : {awaited[s], sender[s]}) {
      if (other != none && position[other] == none) return other;
    }
    return none;
  }

  void run(const program& p) {
    std::vector<std::size_t> next;
    std::vector<std::size_t> ready;
    for (const block& b : p.blocks) {
      ready.push_back(next.size());
      next.push_back(b.first);
    }
    std::vector<std::vector<std::size_t>> held_by(p.steps.size());
    for (std::size_t turn = 0; turn < ready.size(); ++turn) {
      const std::size_t b = ready[turn];
      for (std::size_t& s = next[b]; s != p.blocks[b].end; ++s) {
        if (const std::size_t other = obstacle(s); other != none) {
          held_by[other].push_back(b);
          break;
        }
        position[s] = sequence.size();
        sequence.push_back(s);
        ready.insert(ready.end(), held_by[s].begin(), held_by[s].end());
      }
    }
    for (std::size_t b = 0; b < p.blocks.size(); ++b) {
      if (next[b] != p.blocks[b].end) throw wrong_schedule(cycle_from(p, next, b));
    }
  }

  /// Each block that is stuck waits for another that is, so the waits lead into a cycle.
  [[nodiscard]] std::string cycle_from(const program& p, const std::vector<std::size_t>& next,
                                       std::size_t b) const {
    std::vector<bool> seen(p.blocks.size());
    for (; !seen[b]; b = p.steps[obstacle(next[b])].block) seen[b] = true;
    std::string text = "deadlock in this cycle:";
    const std::size_t first = b;
    do {
      const std::size_t other = obstacle(next[b]);
      text += concat("\n  ", p.step_name(next[b]),
                     other == awaited[next[b]] ? " depends on " : " receives from ", p.step_name(other));
      b = p.steps[other].block;
      if (other != next[b]) text += ", which comes after step " + concat(next[b] - p.blocks[b].first);
    } while (b != first);
    return text;
  }
};

}  // namespace collbench::detail::schedule
