// One case's buffers on one rank. It hands out the calls of each sample, checks what they left, and
// readies the buffers for their next use in the same trip through memory.
#pragma once

#include <algorithm>
#include <collbench/detail/registry/prepared_algorithm.hpp>
#include <collbench/detail/validate/arena_map.hpp>
#include <collbench/detail/validate/fault_spread.hpp>
#include <collbench/detail/validate/faults.hpp>
#include <collbench/detail/validate/stream_buffers.hpp>
#include <cstdint>
#include <optional>
#include <vector>

namespace collbench::detail::validate {

/// What follows the calls of a sample.
enum class handover : std::uint8_t {
  usual,
  /// The ends of the buffers come first, since an unfinished transfer has yet to reach them, and the inputs
  /// are overwritten whatever the use of buffers.
  at_once,
  /// The outputs stay right but for their middles. A call that takes itself for done leaves those wrong.
  mostly_right,
};

class workspace {
 public:
  workspace(const registry::collective_spec& collective, const workspace_request& request,
            const std::vector<buffer_needs>& needs, const memory_traits& traits, pattern_tables& tables)
      : request_(request),
        tables_(&tables),
        map_(collective, request, needs, traits, tables),
        bytes_(request.symmetric ? round_up(map_.bytes, page_bytes) : map_.bytes),
        salt_(request.salt),
        begun_(needs.size()) {}

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Where in the memory's arena it ends.
  [[nodiscard]] std::size_t end() const { return request_.start + bytes_; }

  [[nodiscard]] std::span<std::byte> arena() const { return {arena_, bytes_}; }

  /// For real-valued inputs, before allocate_in().
  void use(const case_streams& streams) { streams_.emplace(streams, request_.call); }

  /// Takes the memory and writes the buffers, so that no call meets an untouched page of them.
  bool allocate_in(memory_space& memory) { return place_in(memory, memory.reserve(end())); }

  /// The same in an arena of that kind of memory, which may be null for lack of room.
  bool place_in(memory_space& memory, std::byte* arena) {
    if (arena == nullptr) return false;
    memory_ = &memory;
    arena_ = arena + request_.start;
    if (!resume()) return false;
    restore();
    return true;
  }

  /// Has the memory fill and check for this workspace, after another one in the same arena. Returns whether
  /// it has room for the streams.
  bool resume() {
    memory_->load(tables_->bytes(), map_.segments);
    return !streams_ || streams_->load(*memory_, map_);
  }

  /// Writes all the buffers anew.
  void restore() {
    turn_ = 0;
    pass everything = over_slots(map_.contenders.front());
    everything.slots *= map_.ring_length;
    write(everything);
  }

  [[nodiscard]] std::size_t slots() const { return map_.slots; }

  /// Gives unchanged inputs new values. Call it between blocks of samples.
  void renew() {
    if (!keeps_inputs()) return;
    salt_ += static_cast<std::uint32_t>(map_.slots);
    write(over_slots(map_.contenders.front()));
  }

  /// Gives the next sample's buffers other inputs than its own, until supply_inputs().
  void withhold_inputs() {
    pass p = over_slots(map_.contenders.front());
    p.write_salt += 0x9e3779b1U;
    write(p);
  }

  /// Also wipes out what has been written to the outputs meanwhile.
  void supply_inputs() { write(over_slots(map_.contenders.front())); }

  /// Between a call out of place and its check: puts the inputs back, and leaves the outputs alone.
  void restore_inputs() {
    pass p = over_slots(map_.contenders.front());
    p.write_inputs = true;
    memory_->run(p);
    if (streams_) streams_->run(p, 0);
  }

  registry::batch begin(std::size_t m) {
    const buffer_layout& l = map_.contenders[m];
    // Not before now, since all contenders share the scratch.
    if (std::exchange(begun_[m], 1) == 0 && l.scratch_guards.size != 0)
      write(over_scratch(l.scratch_contents));
    // Another contender's longer scratch may have covered this one's guards.
    if (request_.validate && l.scratch_guards.size != 0) write(over_scratch(l.scratch_guards));
    std::byte* slot = arena_ + turn_ * map_.slots * map_.stride;
    return {.in = slot + map_.in.begin,
            .out = slot + l.out.begin,
            .scratch = arena_ + map_.scratch_at + l.scratch.begin,
            .in_count = map_.counts.in,
            .out_count = map_.counts.out,
            .scratch_count = elements(l.scratch),
            .stride = map_.stride,
            .slots = map_.slots,
            .calls = request_.calls,
            .further = map_.further_for_calls.data()};
  }

  /// Checks the calls from `begin`, and leaves their buffers ready for any contender, even after a fault.
  std::optional<wrong_element> finish(std::size_t m, handover how = handover::usual) {
    const buffer_layout& l = map_.contenders[m];
    const bool rewrites = !keeps_inputs() || how == handover::at_once;
    const auto salt_step = static_cast<std::uint32_t>(rewrites ? map_.ring_length * map_.slots : 0);
    pass p = over_slots(l);
    p.write_salt += salt_step;
    p.check = p.write_rest = request_.validate;
    p.write_inputs = rewrites;
    std::optional<wrong_element> wrong = hand_over(p, l, how);
    if (!wrong && request_.validate && l.scratch_guards.size != 0) {
      pass guards = over_scratch(l.scratch_guards);
      guards.check = true;
      wrong = inspect(guards, l);
    }
    if (wrong || (streams_ && streams_->has_fault())) write(p);
    if (++turn_ == map_.ring_length) {
      turn_ = 0;
      salt_ += salt_step;
    }
    return wrong;
  }

  /// On real-valued inputs, finish() returns only the faults of guard zones. This has the rest, and follows
  /// it.
  sample_errors take_errors() { return streams_ ? streams_->take_errors() : sample_errors{}; }

 private:
  [[nodiscard]] bool is_over_scratch(const pass& p) const { return p.base == arena_ + map_.scratch_at; }
  [[nodiscard]] std::size_t width() const { return request_.call.width(); }
  [[nodiscard]] std::size_t elements(extent e) const { return (e.end - e.begin) / width(); }
  [[nodiscard]] bool keeps_inputs() const {
    return request_.buffers == buffer_use::reused && (request_.repeats || !request_.call.in_place());
  }

  [[nodiscard]] pass over_slots(const buffer_layout& l) const {
    const std::uint32_t salt = salt_ + static_cast<std::uint32_t>(turn_ * map_.slots);
    return {.base = arena_ + turn_ * map_.slots * map_.stride,
            .stride = map_.stride,
            .slots = map_.slots,
            .first_segment = l.slot.first,
            .segments = l.slot.size,
            .width = width(),
            .check_salt = salt,
            .write_salt = salt};
  }

  [[nodiscard]] pass over_scratch(segment_range range) const {
    return {.base = arena_ + map_.scratch_at,
            .stride = bytes_,
            .first_segment = range.first,
            .segments = range.size,
            .width = width(),
            .check_salt = salt_,
            .write_salt = salt_};
  }

  std::optional<wrong_element> hand_over(pass p, const buffer_layout& l, handover how) {
    if (how == handover::at_once) {
      p.part = stretch::tail;
      if (const auto wrong = inspect(p, l)) return wrong;
      p.part = stretch::before_tail;
    }
    if (how == handover::mostly_right && !p.write_inputs) {
      p.write_rest = false;
      if (const auto wrong = inspect(p, l)) return wrong;
      p.part = stretch::middle;
      p.write_rest = true;
    }
    return inspect(p, l);
  }

  void write(pass p) {
    p.check = false;
    p.write_inputs = p.write_rest = true;
    memory_->run(p);
    if (streams_ && !is_over_scratch(p)) streams_->run(p, 0);
  }

  std::optional<wrong_element> inspect(const pass& p, const buffer_layout& l) {
    if (streams_ && !is_over_scratch(p))
      streams_->run(p, static_cast<std::size_t>(&l - map_.contenders.data()));
    const std::byte* near = memory_->run(p);
    if (near == nullptr) return std::nullopt;
    const auto slot = static_cast<std::size_t>(near - p.base) / p.stride;
    std::size_t offset = static_cast<std::size_t>(near - p.base) % p.stride;
    const segment* s = &map_.segments[p.first_segment];
    while (offset >= s->offset + s->bytes) ++s;

    wrong_element wrong;
    for (; offset < s->offset + s->bytes; offset += width()) {
      const std::size_t at =
          table_offset(s->after, p.check_salt + static_cast<std::uint32_t>(slot), offset - s->offset);
      std::memcpy(&wrong.expected, &tables_->bytes()[at], width());
      memory_->read(std::as_writable_bytes(std::span(&wrong.got, 1)).first(width()),
                    p.base + slot * p.stride + offset);
      if (wrong.got != wrong.expected) break;
    }
    const auto distance = [offset](extent e) {
      return offset < e.begin ? e.begin - offset : std::max(offset + 1, e.end) - e.end;
    };
    wrong.buffer = is_over_scratch(p)                     ? buffer_role::scratch
                   : distance(l.out) <= distance(map_.in) ? buffer_role::output
                                                          : buffer_role::input;
    extent buffer = wrong.buffer == buffer_role::scratch  ? l.scratch
                    : wrong.buffer == buffer_role::output ? l.out
                                                          : map_.in;
    for (std::size_t i = 0; i < map_.further.size() && !is_over_scratch(p); ++i) {
      if (distance(map_.further[i]) >= distance(buffer)) continue;
      buffer = map_.further[i];
      wrong.further_name = map_.further_names[i];
    }
    wrong.index = static_cast<std::ptrdiff_t>(offset - buffer.begin) / static_cast<std::ptrdiff_t>(width());
    wrong.count = elements(buffer);
    wrong.spread =
        describe_spread(*memory_, *tables_, request_.call, {p, map_.segments, slot, offset, buffer});
    return wrong;
  }

  workspace_request request_;
  pattern_tables* tables_;
  arena_map map_;
  std::optional<stream_buffers> streams_;
  std::size_t bytes_;
  std::uint32_t salt_;       ///< Of the first slot, in the current pass round the ring.
  std::vector<char> begun_;  ///< By contender: whether its scratch has been written.
  std::size_t turn_ = 0;     ///< The place in the ring that the next sample takes.
  memory_space* memory_ = nullptr;
  std::byte* arena_ = nullptr;
};

}  // namespace collbench::detail::validate
