// Where a case's buffers lie in one rank's arena, and what each stretch holds before and after a call.
#pragma once

#include <collbench/detail/registry/prepared_algorithm.hpp>
#include <collbench/detail/validate/buffer_request.hpp>
#include <collbench/detail/validate/buffer_set.hpp>
#include <collbench/detail/validate/pattern_tables.hpp>
#include <vector>

namespace collbench::detail::validate {

struct segment_range {
  std::size_t first = 0;
  std::size_t size = 0;
};

/// What differs from one contender to the next.
struct buffer_layout {
  extent out;
  extent scratch;
  segment_range slot;
  segment_range scratch_guards;
  segment_range scratch_contents;
  double tolerance;
};

/// The arena holds a ring of slots, and then the scratch. A slot has one call's input and output.
class arena_map {
 public:
  arena_map(const registry::collective_spec& collective, const workspace_request& request,
            const std::vector<buffer_needs>& needs, const memory_traits& traits, pattern_tables& tables)
      : counts(collective.buffers(request.call, request.rank)),
        slots(slots_per_sample(collective, request, traits)),
        request_(request),
        tables_(&tables) {
    tables.select(request.call);
    const buffer_set_builder empty(traits.alignment, request.shift * width());
    buffer_set_builder slot = empty;
    const layout room = request.symmetric ? largest_layout(collective) : counts;
    place_buffers(slot, room);
    const auto place_further = [&](const auto& each) {
      const std::size_t count = collective.elements(each.one, counts);
      const extent placed =
          further.emplace_back(slot.place(count * width(), collective.elements(each.one, room) * width()));
      further_names.push_back(each.name);
      further_for_calls.push_back({static_cast<std::ptrdiff_t>(placed.begin - in.begin), count});
    };
    for (const operand& each : collective.operands) place_further(each);
    for (const further_output& each : collective.further_outputs) place_further(each);
    stride = slot.size();
    if (request.buffers == buffer_use::rotating) {
      const std::size_t nominal =
          collective.bytes(request.call) * (request.call.in_place() ? 1 : 2) + 2 * least_guard;
      ring_length = divide_up(rotation_window, slots * nominal);
    }
    scratch_at = round_up(ring_length * slots * stride, page_bytes);
    bytes = scratch_at;
    const std::vector<piece> pieces = collective.reference != nullptr
                                          ? std::vector<piece>{{.count = counts.out}}
                                          : collective.expected(request.call, request.rank);
    for (const buffer_needs& need : needs) add_layout(need, collective.name, pieces, slot, empty);
  }

  layout counts;
  std::size_t slots;            ///< That one sample uses.
  std::size_t ring_length = 1;  ///< The samples that pass before the same slots come round again.
  extent in;                    ///< Within a slot, like `out`.
  extent out;
  std::vector<extent> further;  ///< The operands, and then the further outputs.
  std::vector<std::string_view> further_names;
  std::vector<registry::further_buffer> further_for_calls;
  std::size_t stride = 0;
  std::size_t scratch_at = 0;
  std::size_t bytes = 0;
  std::vector<segment> segments;
  std::vector<buffer_layout> contenders;

 private:
  [[nodiscard]] std::size_t width() const { return request_.call.width(); }

  /// The buffers of any rank fit in it. In place, it counts them from the start of the one buffer.
  [[nodiscard]] layout largest_layout(const registry::collective_spec& collective) const {
    const bool in_place = request_.call.in_place();
    layout largest{};
    for (int rank = 0; rank < request_.call.ranks; ++rank) {
      const layout theirs = collective.buffers(request_.call, rank);
      largest.in = std::max(largest.in, theirs.in + (in_place ? theirs.in_at : 0));
      largest.out = std::max(largest.out, theirs.out + (in_place ? theirs.out_at : 0));
    }
    return largest;
  }

  void place_buffers(buffer_set_builder& slot, const layout& room) {
    if (!request_.call.in_place()) {
      in = slot.place(counts.in * width(), room.in * width());
      out = slot.place(counts.out * width(), room.out * width());
      return;
    }
    const std::size_t both = std::max(counts.in_at + counts.in, counts.out_at + counts.out);
    const std::size_t begin = slot.place(both * width(), std::max(room.in, room.out) * width()).begin;
    in = {begin + counts.in_at * width(), begin + (counts.in_at + counts.in) * width()};
    out = {begin + counts.out_at * width(), begin + (counts.out_at + counts.out) * width()};
  }

  layer guards_of(const buffer_set_builder& slot) {
    layer guards;
    for (const extent& e : slot.guards()) guards.push_back({e, tables_->guard(request_.rank, e.begin)});
    return guards;
  }

  segment_range add_segments(const slot_layers& layers) {
    const std::vector<segment> added = segments_of(layers);
    segments.insert(segments.end(), added.begin(), added.end());
    return {segments.size() - added.size(), added.size()};
  }

  void add_layout(const buffer_needs& need, std::string_view collective, const std::vector<piece>& pieces,
                  const buffer_set_builder& slot, buffer_set_builder scratch) {
    buffer_layout l{};
    l.out = need.answers_in_input ? extent{in.begin, in.begin + out.end - out.begin} : out;
    slot_layers layers{.guards = guards_of(slot),
                       .input = {{in, tables_->of({.first_rank = request_.rank})}},
                       .input_survives = !request_.call.in_place()};
    std::size_t at = 0;
    for (const piece& p : pieces) {
      const std::size_t end = at + p.count * width();
      layers.output.push_back({{l.out.begin + at, l.out.begin + end}, tables_->of(p)});
      layers.poison.push_back({{out.begin + at, out.begin + end}, pattern_tables::poison_of(tables_->of(p))});
      at = end;
    }
    if (at != out.end - out.begin) {
      throw error(concat("expected() of ", collective, " covers ", at / width(), " elements of an output of ",
                         counts.out));
    }
    // Real-valued inputs, and their outputs, come from streams.
    l.slot = add_segments(request_.inputs ? slot_layers{.guards = layers.guards} : layers);
    l.tolerance = need.tolerance;
    if (need.scratch_count != 0) {
      l.scratch = scratch.place(need.scratch_count * width());
      l.scratch_guards = add_segments({.guards = guards_of(scratch)});
      l.scratch_contents = add_segments({.poison = {{l.scratch, tables_->poison()}}});
      bytes = std::max(bytes, scratch_at + scratch.size());
    }
    contenders.push_back(l);
  }

  workspace_request request_;
  pattern_tables* tables_;
};

}  // namespace collbench::detail::validate
