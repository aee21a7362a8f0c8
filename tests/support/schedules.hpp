// Right MSCCL schedules, as data that a test can change and write as XML.
#pragma once

#include <collbench/detail/util/text.hpp>

namespace support::msccl {

struct step {
  std::string type;
  std::string source = "i";
  int source_at = 0;
  std::string target = "o";
  int target_at = 0;
  int count = 1;
  int awaited_block = -1;
  int awaited_step = -1;
  bool publishes = false;
};

struct block {
  int sends_to = -1;
  int receives_from = -1;
  std::vector<step> steps{};
  int channel = 0;
};

struct schedule {
  std::string collective;
  int chunks = 0;
  bool in_place = false;
  int scratch = 0;
  std::vector<std::vector<block>> ranks{};

  [[nodiscard]] std::string xml(const std::string& attributes = "") const {
    using collbench::detail::concat;
    std::string text = concat("<algo coll='", collective, "' ngpus='", ranks.size(), "' nchunksperloop='",
                              chunks, "' inplace='", in_place ? 1 : 0, "' ", attributes, ">\n");
    for (std::size_t r = 0; r < ranks.size(); ++r) {
      text += concat("<gpu id='", r, "' i_chunks='0' o_chunks='0' s_chunks='", scratch, "'>\n");
      for (std::size_t id = 0; id < ranks[r].size(); ++id) {
        const block& b = ranks[r][id];
        text += concat("<tb id='", id, "' send='", b.sends_to, "' recv='", b.receives_from, "' chan='",
                       b.channel, "'>\n");
        for (const step& s : b.steps)
          text +=
              concat("<step type='", s.type, "' srcbuf='", s.source, "' srcoff='", s.source_at, "' dstbuf='",
                     s.target, "' dstoff='", s.target_at, "' cnt='", s.count, "' depid='", s.awaited_block,
                     "' deps='", s.awaited_step, "' hasdep='", s.publishes ? 1 : 0, "'/>\n");
        text += "</tb>\n";
      }
      text += "</gpu>\n";
    }
    return text + "</algo>\n";
  }
};

inline int around(int position, int n) { return (position % n + n) % n; }

/// Adds a rank with one block, between its neighbours.
inline std::vector<step>& add_to_ring(schedule& made, int n) {
  const int r = static_cast<int>(made.ranks.size());
  return made.ranks.emplace_back(1, block{around(r + 1, n), around(r - 1, n)})[0].steps;
}

inline schedule ring_all_reduce(int n, bool in_place) {
  schedule made{"allreduce", n, in_place};
  for (int r = 0; r < n; ++r) {
    std::vector<step>& steps = add_to_ring(made, n);
    for (int k = 0; k < 2 * n - 1; ++k) {
      const char* type = k == 0 ? "s" : k < n - 1 ? "rrs" : k == n - 1 ? "rrcs" : k < 2 * n - 2 ? "rcs" : "r";
      steps.push_back({type, "i", around(r - 1 - k, n), "o", around(r - 1 - k, n)});
    }
  }
  return made;
}

inline schedule ring_all_gather(int n, bool in_place) {
  schedule made{"allgather", n, in_place};
  for (int r = 0; r < n; ++r) {
    std::vector<step>& steps = add_to_ring(made, n) = {{"cpy", "i", 0, "o", r}, {"s", "o", r}};
    for (int k = 1; k < n; ++k) steps.push_back({k < n - 1 ? "rcs" : "r", "i", 0, "o", around(r - k, n)});
  }
  return made;
}

inline schedule ring_reduce_scatter(int n, bool in_place) {
  schedule made{"reduce_scatter", 2 * n, in_place};
  for (int r = 0; r < n; ++r) {
    std::vector<step>& steps = add_to_ring(made, n);
    for (int k = 0; k < n; ++k)
      steps.push_back({k == 0 ? "s" : k < n - 1 ? "rrs" : "rrc", "i", 2 * around(r - 1 - k, n), "o", 0, 2});
  }
  return made;
}

/// One block receives and another sends. Only the way round the ring orders a first send and an overwrite.
inline schedule two_block_all_reduce(int n, bool in_place) {
  schedule made{"allreduce", n, in_place};
  for (int r = 0; r < n; ++r) {
    block sending{around(r + 1, n), -1};
    block receiving{-1, around(r - 1, n)};
    for (int k = 0; k < 2 * n - 2; ++k) {
      const int c = around(r - 1 - k, n);
      sending.steps.push_back({"s", k == 0 ? "i" : "o", around(r - k, n), "o", 0, 1, k == 0 ? -1 : 1, k - 1});
      receiving.steps.push_back({k < n - 1 ? "rrc" : "r", "i", c, "o", c, 1, -1, -1, true});
    }
    made.ranks.push_back({sending, receiving});
  }
  return made;
}

/// A block for each peer, and one that reduces from scratch after a nop for each further dependency.
inline schedule all_pairs_all_reduce(int n, bool in_place) {
  schedule made{"allreduce", n, in_place, n};
  for (int r = 0; r < n; ++r) {
    std::vector<block>& blocks = made.ranks.emplace_back(1);
    std::vector<step> local{{"cpy", "i", r, "o", r}};
    for (int k = 1; k < n; ++k) {
      const int peer = around(r + k, n);
      blocks.push_back({peer,
                        peer,
                        {{"s", "i", peer},
                         {"r", "i", 0, "s", peer, 1, -1, -1, true},
                         {"s", "o", r, "o", 0, 1, 0, 2 * n - 3},
                         {"r", "i", 0, "o", peer}}});
      if (k > 1) local.push_back({"nop", "i", 0, "o", 0, 0, k, 1});
    }
    for (int k = 1; k < n; ++k)
      local.push_back({"re", "s", around(r + k, n), "o", r, 1, k == 1 ? 1 : -1, 1, k == n - 1});
    blocks[0].steps = local;
  }
  return made;
}

/// In place, it relies on buffered sends: a chunk is sent, and overwritten at once.
inline schedule direct_all_to_all(int n, bool in_place) {
  schedule made{"alltoall", n, in_place};
  for (int r = 0; r < n; ++r) {
    std::vector<block>& blocks = made.ranks.emplace_back();
    for (int peer = 0; peer < n; ++peer) {
      blocks.push_back(peer == r ? block{-1, -1, {{"cpy", "i", r, "o", r}}}
                                 : block{peer, peer, {{"s", "i", peer}, {"r", "i", 0, "o", peer}}});
    }
  }
  return made;
}

/// From root 1, in three chunks.
inline schedule chain_broadcast(int n, bool in_place) {
  schedule made{"broadcast", 3, in_place};
  for (int r = 0; r < n; ++r) {
    std::vector<step>& steps = add_to_ring(made, n);
    for (int c = 0; c < 3; ++c) steps.push_back({r == 1 ? "s" : r == 0 ? "r" : "rcs", "i", c, "o", c});
    if (r == 1) steps.push_back({"cpy", "i", 0, "o", 0, 3});
  }
  return made;
}

/// To root 1, in three chunks. The ranks on the way keep their sums in the output.
inline schedule chain_reduce(int n, bool in_place) {
  schedule made{"reduce", 3, in_place};
  for (int r = 0; r < n; ++r) {
    std::vector<step>& steps = add_to_ring(made, n);
    for (int c = 0; c < 3; ++c) steps.push_back({r == 1 ? "rrc" : r == 2 % n ? "s" : "rrcs", "i", c, "o", c});
  }
  return made;
}

inline const std::vector<schedule (*)(int, bool)> families{
    ring_all_reduce,      ring_all_gather,   ring_reduce_scatter, two_block_all_reduce,
    all_pairs_all_reduce, direct_all_to_all, chain_broadcast,     chain_reduce};

}  // namespace support::msccl
