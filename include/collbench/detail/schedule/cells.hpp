// Numbers the chunks of all ranks' memory. In place, a chunk of the input and one of the output share a cell.
#pragma once

#include <collbench/detail/schedule/program.hpp>
#include <collbench/detail/util/wrong_schedule.hpp>

namespace collbench::detail::schedule {

/// Every rank has both buffers here, as the root does, since a file does not say which rank the root is.
class cell_map {
 public:
  cell_map(const program& p, placement where) : place(where) {
    for (std::size_t rank = 0; rank < p.ranks; ++rank) {
      const layout at = p.collective->buffers(p.in_chunks(rank), static_cast<int>(rank));
      const bool shared = place == placement::in;
      const std::size_t scratch = size_ + (shared ? p.chunks : at.in + at.out);
      ranks_.push_back({{{size_ + (shared ? at.in_at : 0), at.in},
                         {size_ + (shared ? at.out_at : at.in), at.out},
                         {scratch, p.parts[rank].scratch_chunks}}});
      size_ = scratch + p.parts[rank].scratch_chunks;
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t length(std::size_t rank, buffer b) const { return extent_of(rank, b).length; }
  [[nodiscard]] std::size_t cell(std::size_t rank, chunk_ref at) const {
    return extent_of(rank, at.in).first + at.chunk;
  }

  /// In place, by the larger of input and output.
  [[nodiscard]] chunk_ref chunk_at(std::size_t rank, std::size_t cell) const {
    const bool input_first = length(rank, buffer::input) >= length(rank, buffer::output);
    for (const buffer b : {input_first ? buffer::input : buffer::output, buffer::output, buffer::input}) {
      const extent& e = extent_of(rank, b);
      if (cell >= e.first && cell - e.first < e.length) return {b, cell - e.first};
    }
    return {buffer::scratch, cell - extent_of(rank, buffer::scratch).first};
  }

  placement place;

 private:
  struct extent {
    std::size_t first;
    std::size_t length;
  };

  [[nodiscard]] const extent& extent_of(std::size_t rank, buffer b) const {
    return ranks_[rank][static_cast<std::size_t>(b)];
  }

  std::vector<std::array<extent, 3>> ranks_;
  std::size_t size_ = 0;
};

inline std::string chunk_name(chunk_ref at) {
  return concat(buffer_names[static_cast<std::size_t>(at.in)], " chunk ", at.chunk);
}

/// Throws wrong_schedule for a step that cannot be carried out on this memory.
inline void require_sound_operands(const program& p, const cell_map& cells) {
  for (std::size_t s = 0; s < p.steps.size(); ++s) {
    const step& each = p.steps[s];
    const std::size_t rank = p.block_of(s).rank;
    const auto require_within = [&](chunk_ref at) {
      if (const std::size_t length = cells.length(rank, at.in); at.chunk + each.count > length)
        throw wrong_schedule(concat(p.step_name(s), " reaches ",
                                    chunk_name({at.in, at.chunk + each.count - 1}),
                                    ", but that buffer's length is ", length));
    };
    if (each.kind->reads) require_within(each.source);
    if (each.kind->writes) require_within(each.target);
    if (each.kind->reduces && !p.collective->reduces)
      throw wrong_schedule(concat(p.step_name(s), " reduces, but ", p.collective->name, " has no operator"));
    if (!each.kind->reads || !each.kind->writes) continue;
    const std::size_t source = cells.cell(rank, each.source);
    const std::size_t target = cells.cell(rank, each.target);
    if (source != target && source < target + each.count && target < source + each.count)
      throw wrong_schedule(
          concat("race: the source and the destination of ", p.step_name(s), " overlap in part"));
  }
}

}  // namespace collbench::detail::schedule
