// The symbolic verdict on changed schedules, against plain executions on numbers.
#include <collbench/detail/schedule/check.hpp>
#include <collbench/detail/util/hash.hpp>
#include <deque>
#include <random>

#include "support/catch.hpp"
#include "support/schedules.hpp"

namespace {
namespace on_numbers {

namespace msccl = support::msccl;
namespace checked = collbench::detail::schedule;
using collbench::detail::mix;
using numbers = std::vector<std::uint64_t>;

std::size_t at(int index) { return static_cast<std::size_t>(index); }
bool is_one_of(const std::string& type, const char* types) {
  return collbench::detail::contains(collbench::detail::split(types, ' '), type);
}

/// The buffers of all ranks, a number for each chunk, laid out as NCCL has them.
class memory {
 public:
  memory(const msccl::schedule& s, std::size_t scratch)
      : of_(&s),
        n_(s.ranks.size()),
        all_(at(s.chunks)),
        in_(s.collective == "allgather" ? all_ / n_ : all_),
        out_(s.collective == "reduce_scatter" ? all_ / n_ : all_),
        scratch_(scratch),
        cells_(n_ * (2 * all_ + scratch)) {
    for (std::size_t c = 0; c < cells_.size(); ++c) cells_[c] = mix(1, c);
    for (std::size_t r = 0; r < n_; ++r) {
      for (std::size_t c = 0; c < in_; ++c) *find(r, "i", c, 1) = input(r, c);
    }
  }

  /// Null beyond the buffer.
  std::uint64_t* find(std::size_t r, std::string_view buffer, std::size_t first, std::size_t count) {
    const std::size_t length = buffer == "i" ? in_ : buffer == "o" ? out_ : scratch_;
    std::size_t start = buffer == "i" ? 0 : buffer == "o" ? all_ : 2 * all_;
    if (of_->in_place && buffer != "s") start = length == all_ ? 0 : r * length;
    return first + count > length ? nullptr : &cells_.at(r * (2 * all_ + scratch_) + start + first);
  }

  bool is_right(std::size_t root) {
    for (std::size_t r = 0; r < n_; ++r) {
      for (std::size_t c = 0; c < out_ && (of_->collective != "reduce" || r == root); ++c) {
        if (*find(r, "o", c, 1) != expected(r, c, root)) return false;
      }
      for (std::size_t c = 0; c < in_ && !of_->in_place && (of_->collective != "broadcast" || r == root);
           ++c) {
        if (*find(r, "i", c, 1) != input(r, c)) return false;
      }
    }
    return true;
  }

 private:
  static std::uint64_t input(std::size_t r, std::size_t c) { return mix(mix(2, r), c); }

  [[nodiscard]] std::uint64_t expected(std::size_t r, std::size_t c, std::size_t root) const {
    const std::size_t each = all_ / n_;
    if (of_->collective == "broadcast") return input(root, c);
    if (of_->collective == "allgather") return input(c / each, c % each);
    if (of_->collective == "alltoall") return input(c / each, r * each + c % each);
    std::uint64_t sum = 0;
    for (std::size_t other = 0; other < n_; ++other) sum += input(other, out_ == all_ ? c : r * each + c);
    return sum;
  }

  const msccl::schedule* of_;
  std::size_t n_, all_, in_, out_, scratch_;
  numbers cells_;
};

/// As MSCCL's interpreter runs it. A step first loads and then stores, and half-step `held` is put off for as
/// long as any other can run. The half-steps of the step in line L are 2L and 2L + 1.
class execution {
 public:
  execution(const msccl::schedule& s, std::size_t held) : of_(&s), memory_(s, at(s.scratch)) {
    std::size_t line = 1;
    for (std::size_t r = 0; r < s.ranks.size(); ++r, line += 2) {
      first_thread_.push_back(threads_.size());
      for (const msccl::block& b : s.ranks[r]) {
        threads_.push_back({&b, r, line + 3});
        line += b.steps.size() + 2;
      }
    }
    while (sweep(held) || sweep(0)) {
    }
  }

  bool is_right() {
    bool right = false;
    for (std::size_t root = 0; root < of_->ranks.size(); ++root) right = right || memory_.is_right(root);
    for (const thread& t : threads_) right = right && !has_work(t);
    for (const auto& [key, c] : connections_) right = right && c.queue.empty();
    return right && !faulted_;
  }

  std::vector<std::size_t> finished_lines;

 private:
  struct thread {
    const msccl::block* code;
    std::size_t rank;
    std::size_t first_line;
    std::size_t half = 0;
    int published = -1;
    numbers loaded{};
  };

  struct connection {
    std::deque<numbers> queue;
    std::array<const thread*, 2> owners{};
  };

  static bool has_work(const thread& t) {
    return std::any_of(t.code->steps.begin() + static_cast<std::ptrdiff_t>(t.half / 2), t.code->steps.end(),
                       [](const msccl::step& s) { return s.type != "nop"; });
  }

  bool sweep(std::size_t held) {
    bool moved = false;
    for (thread& t : threads_) {
      while (!faulted_ && has_work(t) && 2 * t.first_line + t.half != held && advance(t)) moved = true;
    }
    return moved;
  }

  std::deque<numbers>& queue_of(const thread& t, bool sending) {
    const int self = static_cast<int>(t.rank);
    connection& c = connections_[{sending ? self : t.code->receives_from, sending ? t.code->sends_to : self,
                                  t.code->channel}];
    const thread*& owner = c.owners.at(sending ? 1 : 0);
    faulted_ = faulted_ || (owner != nullptr && owner != &t);
    owner = &t;
    return c.queue;
  }

  std::uint64_t* operand(const thread& t, const std::string& buffer, int first, int count) {
    std::uint64_t* found = memory_.find(t.rank, buffer, at(first), at(count));
    faulted_ = faulted_ || found == nullptr;
    return found;
  }

  bool advance(thread& t) {
    const msccl::step& s = t.code->steps[t.half / 2];
    if (s.awaited_block >= 0 &&
        (at(s.awaited_block) >= of_->ranks[t.rank].size() ||
         threads_[first_thread_[t.rank] + at(s.awaited_block)].published < s.awaited_step))
      return false;
    if (s.type != "nop" && !(t.half % 2 == 0 ? load(t, s) : store(t, s))) return false;
    ++t.half;
    return true;
  }

  bool load(thread& t, const msccl::step& s) {
    const bool reads = !is_one_of(s.type, "r rcs");
    const std::uint64_t* source = reads ? operand(t, s.source, s.source_at, s.count) : nullptr;
    const std::uint64_t* target =
        is_one_of(s.type, "s rrs") ? nullptr : operand(t, s.target, s.target_at, s.count);
    if (source != nullptr && target != nullptr && source != target && std::abs(source - target) < s.count)
      faulted_ = true;
    if (is_one_of(s.type, "rrc rrs rrcs re") && of_->collective.find("reduce") == std::string::npos)
      faulted_ = true;
    if (faulted_) return false;
    t.loaded.assign(at(s.count), 0);
    if (s.type == "re") std::copy_n(target, s.count, t.loaded.begin());
    if (!is_one_of(s.type, "s cpy re")) {
      std::deque<numbers>& queue = queue_of(t, false);
      if (queue.empty() || queue.front().size() != at(s.count)) return false;
      t.loaded = queue.front();
      queue.pop_front();
    }
    for (std::size_t k = 0; source != nullptr && k < at(s.count); ++k) t.loaded[k] += source[k];
    return true;
  }

  bool store(thread& t, const msccl::step& s) {
    if (!is_one_of(s.type, "s rrs"))
      std::copy(t.loaded.begin(), t.loaded.end(), operand(t, s.target, s.target_at, s.count));
    if (is_one_of(s.type, "s rcs rrs rrcs")) queue_of(t, true).push_back(t.loaded);
    if (s.publishes) t.published = static_cast<int>(t.half / 2);
    finished_lines.push_back(t.first_line + t.half / 2);
    return true;
  }

  const msccl::schedule* of_;
  memory memory_;
  std::vector<thread> threads_;
  std::vector<std::size_t> first_thread_;
  std::map<std::array<int, 3>, connection> connections_;
  bool faulted_ = false;
};

/// The rounds on a transport that buffers nothing: a receive may overwrite its memory before any send leaves.
class round_execution {
 public:
  round_execution(const msccl::schedule& s, const checked::placed_rounds& form)
      : memory_(s, form.scratch_chunks) {
    std::map<std::size_t, std::map<std::size_t, const checked::round*>> by_number;
    for (std::size_t r = 0; r < form.ranks.size(); ++r) {
      for (const checked::round& each : form.ranks[r]) by_number[each.number][r] = &each;
    }
    for (const auto& [number, ranks] : by_number) {
      for (const auto& [r, each] : ranks) send(r, *each);
      for (const auto& [r, each] : ranks) finish(r, *each);
      for (const auto& [pair, queue] : wires_) right = right && queue.empty();
    }
    right = right && memory_.is_right(form.root);
  }

  bool right = true;

 private:
  std::uint64_t* find(std::size_t r, checked::chunk_ref ref, std::size_t count) {
    std::uint64_t* found = memory_.find(
        r, std::string_view("ios").substr(static_cast<std::size_t>(ref.in), 1), ref.chunk, count);
    if (found == nullptr) throw collbench::error("a round reaches beyond a buffer");
    return found;
  }

  void send(std::size_t r, const checked::round& each) {
    for (const checked::message& m : each.messages) {
      if (!m.sends) std::fill_n(find(r, m.at, m.count), m.count, 0);
    }
    for (const checked::message& m : each.messages) {
      if (m.sends) wires_[{r, m.peer}].emplace_back(find(r, m.at, m.count), find(r, m.at, m.count) + m.count);
    }
  }

  void finish(std::size_t r, const checked::round& each) {
    for (const checked::message& m : each.messages) {
      if (m.sends) continue;
      std::deque<numbers>& queue = wires_[{m.peer, r}];
      if (queue.empty() || queue.front().size() != m.count) throw collbench::error("a round lacks a sender");
      std::copy_n(queue.front().begin(), m.count, find(r, m.at, m.count));
      queue.pop_front();
    }
    for (const checked::local_step& l : each.steps) {
      for (std::size_t k = 0; k < l.count; ++k)
        find(r, l.target, l.count)[k] =
            find(r, l.left, l.count)[k] + (l.reduces ? find(r, l.right, l.count)[k] : 0);
    }
  }

  memory memory_;
  std::map<std::array<std::size_t, 2>, std::deque<numbers>> wires_;
};

void mutate(msccl::schedule& s, std::mt19937& random) {
  const auto below = [&](std::size_t n) { return static_cast<int>(random() % n); };
  std::vector<msccl::block>& blocks = s.ranks[at(below(s.ranks.size()))];
  std::vector<msccl::step>& steps = blocks[at(below(blocks.size()))].steps;
  if (steps.empty()) return;
  const auto chosen = steps.begin() + below(steps.size());
  msccl::step changed = *chosen;
  changed.count = std::max(changed.count, 1);
  const std::string buffer(1, "ios"[below(3)]);
  switch (below(14)) {
    case 0:
      changed.type = checked::step_kinds.at(at(below(checked::step_kinds.size()))).name;
      break;
    case 1:
      changed.source_at = below(at(s.chunks));
      break;
    case 2:
      changed.target_at = below(at(s.chunks));
      break;
    case 3:
      changed.source = buffer;
      break;
    case 4:
      changed.target = buffer;
      break;
    case 5:
      changed.count = 1 + below(2);
      break;
    case 6:
      changed.awaited_block = -1;
      break;
    case 7:
      changed.awaited_block = below(blocks.size());
      changed.awaited_step = below(4);
      break;
    case 8:
      changed.publishes = !changed.publishes;
      break;
    case 9:
      steps.erase(chosen);
      return;
    case 10:
      steps.insert(chosen, changed);
      return;
    case 11:
      std::iter_swap(chosen, steps.begin() + below(steps.size()));
      return;
    case 12:
      steps.insert(chosen, {"cpy", "o", changed.target_at, buffer, below(at(s.chunks))});
      return;
    default:
      blocks.push_back({-1, -1, {{"cpy", changed.source, changed.source_at, buffer, changed.target_at}}});
      return;
  }
  *chosen = changed;
}

/// Whether each of the two steps that the message names can finish before the other.
bool run_in_both_orders(const msccl::schedule& s, const std::string& message) {
  const std::size_t a = std::stoul(message.substr(message.find("line ") + 5));
  const std::size_t b = std::stoul(message.substr(message.rfind("line ") + 5));
  const auto overtakes = [&](std::size_t fast, std::size_t slow) {
    const std::vector<std::size_t> lines = execution(s, 2 * slow).finished_lines;
    return std::find(lines.begin(), lines.end(), fast) < std::find(lines.begin(), lines.end(), slow);
  };
  return overtakes(a, b) && overtakes(b, a);
}

/// Returns the kind of verdict.
std::string confirm_verdict(const msccl::schedule& s) {
  const std::string text = s.xml();
  INFO(text);
  try {
    const checked::checked_schedule it = checked::check_schedule("", text);
    bool always = round_execution(s, it.forms.at(0)).right;
    REQUIRE(always);
    const std::vector<std::size_t> lines = execution(s, 0).finished_lines;
    for (const std::size_t line : lines)
      always = always && execution(s, 2 * line).is_right() && execution(s, 2 * line + 1).is_right();
    REQUIRE((always && !lines.empty()));
    return "right";
  } catch (const collbench::detail::wrong_schedule& e) {
    const std::string message = e.what();
    INFO(message);
    const bool races = message.find("nothing orders them") != std::string::npos;
    REQUIRE((races ? run_in_both_orders(s, message) : !execution(s, 0).is_right()));
    return races ? "race" : message.find("cycle") != std::string::npos ? "cycle" : "other";
  }
}

}  // namespace on_numbers
}  // namespace

TEST_CASE("the symbolic verdict on a changed schedule agrees with executions on numbers", "[schedule]") {
  std::map<std::string, int> verdicts;
  for (std::uint32_t seed = 0; seed < 1200; ++seed) {
    std::mt19937 random(seed);
    CAPTURE(seed);
    support::msccl::schedule s = support::msccl::families[seed % support::msccl::families.size()](
        2 + static_cast<int>(random() % 2), seed / 8 % 2 == 0);
    s.scratch += 2;
    for (auto changes = 1 + random() % 2; changes != 0; --changes) on_numbers::mutate(s, random);
    ++verdicts[on_numbers::confirm_verdict(s)];
  }
  for (const char* kind : {"right", "race", "cycle", "other"}) {
    CAPTURE(kind);
    CHECK(verdicts[kind] >= 10);
  }
}

TEST_CASE("the unchanged schedules are right, symbolically and on numbers", "[schedule]") {
  for (const auto family : support::msccl::families) {
    for (const int ranks : {2, 3, 4}) {
      for (const bool in_place : {false, true})
        CHECK(on_numbers::confirm_verdict(family(ranks, in_place)) == "right");
    }
  }
}
