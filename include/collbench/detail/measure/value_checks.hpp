// The calls of --check-only on inputs that no pattern holds: special values, and numbers that need rounding.
// They are made and judged on the host, and copied to and from the contender's memory.
#pragma once

#include <collbench/detail/measure/prepared_comparison.hpp>
#include <collbench/detail/model/value_properties.hpp>
#include <collbench/detail/validate/fault_spread.hpp>
#include <collbench/detail/validate/special_values.hpp>
#include <map>

namespace collbench::detail::measure {

/// Single calls of a comparison's only contender, on inputs of the caller's. All of it is collective.
class direct_calls {
 public:
  /// Leaves the comparison with buffers that no longer hold their patterns.
  explicit direct_calls(prepared_comparison& attempt)
      : attempt_(&attempt),
        counts_(attempt.compared().collective->buffers(attempt.compared().call, rank())),
        pieces_(attempt.compared().collective->expected(attempt.compared().call, rank())) {
    attempt.allocate_buffers({.shift = attempt.compared().calling.shift});
  }

  static bool possible(const prepared_comparison& attempt) {
    const plan::comparison& compared = attempt.compared();
    return attempt.live(0) && compared.collective->carries_data && compared.collective->expected != nullptr &&
           compared.call.count != 0;
  }

  [[nodiscard]] int rank() const { return attempt_->ranks().group->rank(); }
  [[nodiscard]] const layout& counts() const { return counts_; }
  [[nodiscard]] const std::vector<piece>& pieces() const { return pieces_; }

  /// The output for that input. Before the call, the output holds `poison`.
  std::vector<std::byte> output_for(std::span<const std::byte> input, std::span<const std::byte> poison,
                                    bool late = false) {
    memory_space& memory = attempt_->memory_of(0);
    const std::byte* out = nullptr;
    const auto call = [&](registry::prepared_algorithm& runs, const registry::batch& buffers,
                          const registry::call_loop& loop) {
      out = buffers.out;
      if (!poison.empty()) memory.write(buffers.out, poison);
      if (!input.empty()) memory.write(buffers.in, input);
      attempt_->ranks().group->barrier();
      if (late) wait_until(clock::now() + std::chrono::microseconds(200), true);
      return runs.sample(buffers, loop);
    };
    attempt_->turn_of(0,
                      {.loop = registry::call_loop{.together = attempt_->compared().calling.together},
                       .makes_calls = false},
                      call);
    std::vector<std::byte> output(poison.size());
    if (!output.empty()) memory.read(output, out);
    return output;
  }

  /// Whether the ranks that should have the same output do. Absent if no two should.
  [[nodiscard]] std::optional<bool> ranks_agree(std::span<const std::byte> output) const {
    std::uint64_t meaning = 0;
    for (const piece& p : pieces_)
      meaning = mix(mix(mix(mix(meaning, p.count), p.from), static_cast<std::uint64_t>(p.first_rank)),
                    static_cast<std::uint64_t>(p.ranks));
    const std::array<std::uint64_t, 2> mine{
        output.empty() ? 0 : meaning,
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(output.data()), output.size()})};
    std::map<std::uint64_t, std::uint64_t> first_with;
    std::optional<bool> agree;
    for (const auto& [what, bits] : attempt_->ranks().group->all_gather(mine)) {
      const auto [first, added] = first_with.try_emplace(what, bits);
      if (!added && what != 0) agree = agree.value_or(true) && first->second == bits;
    }
    return agree;
  }

  /// The flags that any rank has set.
  [[nodiscard]] std::uint64_t on_any_rank(std::uint64_t flags) const {
    for (const std::uint64_t theirs : attempt_->ranks().group->all_gather(flags)) flags |= theirs;
    return flags;
  }

 private:
  prepared_comparison* attempt_;
  layout counts_;
  std::vector<piece> pieces_;
};

/// One call on special values. A wrong result is recorded as the contender's fault, for the caller to settle.
inline void try_special_values(prepared_comparison& attempt, model::value_properties& into) {
  if (!direct_calls::possible(attempt)) return;
  direct_calls calls(attempt);
  if (!attempt.live(0)) return;
  const shape& call = attempt.compared().call;
  const std::size_t width = call.width();
  const validate::special_values values(call);
  std::vector<std::byte> input(calls.counts().in * width);
  for (std::size_t i = 0; i < calls.counts().in; ++i)
    validate::set_element(input, i, width, values.input(calls.rank(), i));
  // The usual poison is itself a special value. This number is no input and no result.
  const std::uint64_t poison = validate::encode(3, call.type);
  std::vector<std::byte> output(calls.counts().out * width);
  for (std::size_t i = 0; i < calls.counts().out; ++i) validate::set_element(output, i, width, poison);
  output = calls.output_for(input, output);

  validate::wrong_ranges ranges;
  std::optional<validate::wrong_element> first;
  std::uint64_t seen = 0;
  std::size_t index = 0;
  for (const piece& p : calls.pieces()) {
    for (std::size_t i = 0; i < p.count; ++i, ++index) {
      const std::uint64_t got = validate::element_at(output, index, width);
      const auto [result, expected] = values.judge(p, p.from + i, got);
      seen |= std::uint64_t{1} << static_cast<unsigned>(result);
      if (result != validate::special_result::wrong) continue;
      ranges.add(index);
      if (!first)
        first = {.index = static_cast<std::ptrdiff_t>(index),
                 .count = calls.counts().out,
                 .expected = expected,
                 .got = got,
                 .unwritten = got == poison};
    }
  }
  if (first)
    attempt.statuses().record_fault(0,
                                    validate::describe(*first, call) + ranges.in_words(calls.counts().out));

  seen = calls.on_any_rank(seen);
  for (std::size_t result = 0; result < validate::special_result_words.size(); ++result) {
    const std::string words(validate::special_result_words[result]);
    if ((seen >> result) % 2 == 1 && !words.empty()) add_once(into.special_values, words);
  }
  if (!calls.ranks_agree(output).value_or(true))
    add_once(into.special_values, std::string("ranks can get different bits"));
}

/// Compares the bits of results that need rounding: between ranks, between calls, and between the counts of
/// one group size, type and operator.
class bit_comparison {
 public:
  /// Three calls, in which the ranks arrive in different orders.
  void add(prepared_comparison& attempt, model::value_properties& into) {
    const shape& call = attempt.compared().call;
    const bool rounds = call.op == reduction::sum || call.op == reduction::prod || call.op == reduction::avg;
    if (!rounds || !info(call.type).is_float || call.ranks < 2 || !direct_calls::possible(attempt)) return;
    direct_calls calls(attempt);
    if (!attempt.live(0)) return;
    const std::vector<std::byte> input = input_of(call, calls.rank(), calls.counts().in);
    const std::vector<std::byte> poison(calls.counts().out * call.width(), std::byte{0xff});
    std::vector<std::byte> output = calls.output_for(input, poison);
    note(into.same_on_every_rank, calls.ranks_agree(output));
    bool changes = false;
    for (const int late : {0, call.ranks - 1})
      changes = calls.output_for(input, poison, calls.rank() == late) != output || changes;
    note(into.same_on_every_run, calls.on_any_rank(changes ? 1 : 0) == 0);

    // With several pieces or uneven blocks, an index of the output means something else at each count.
    if (call.traffic != nullptr || calls.on_any_rank(calls.pieces().size() > 1 ? 1 : 0) != 0) return;
    const auto [known, added] = longest_.try_emplace({call.root, call.place}, output);
    if (added) return;
    std::vector<std::byte>& longest = known->second;
    if (output.size() > longest.size()) output.swap(longest);
    note(into.same_at_every_size,
         calls.on_any_rank(std::equal(output.begin(), output.end(), longest.begin()) ? 0 : 1) == 0);
  }

 private:
  static void note(std::optional<bool>& so_far, std::optional<bool> same) {
    if (same.has_value()) so_far = so_far.value_or(true) && *same;
  }

  /// Magnitudes from 1/2 to 2, with all their digits. An element of a block is the same at every count.
  static std::vector<std::byte> input_of(const shape& call, int rank, std::size_t count) {
    const validate::float_format format(call.type);
    const std::uint64_t half = validate::encode_real(0.5, call.type);
    const std::uint64_t seed = mix(3, static_cast<std::uint64_t>(rank));
    std::vector<std::byte> input(count * call.width());
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t hash = mix(seed + i / call.count, i % call.count);
      validate::set_element(input, i, call.width(),
                            (hash & format.sign()) | (half + hash % (2 * format.smallest_normal())));
    }
    return input;
  }

  std::map<std::pair<int, placement>, std::vector<std::byte>> longest_;  ///< Outputs, by root and placement.
};

}  // namespace collbench::detail::measure
