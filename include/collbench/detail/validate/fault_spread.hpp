// After a pass has failed: how many elements of the buffer are wrong, where, and whose data explains them.
#pragma once

#include <collbench/detail/util/figures.hpp>
#include <collbench/detail/util/text.hpp>
#include <collbench/detail/validate/buffer_set.hpp>
#include <collbench/detail/validate/explanations.hpp>
#include <collbench/memory/space.hpp>

namespace collbench::detail::validate {

/// Counts indices, which come in ascending order, and keeps their first few ranges.
class wrong_ranges {
 public:
  void add(std::size_t index) {
    if (elements_++ == 0 || index != last_ + 1) ++ranges_;
    last_ = index;
    if (ranges_ > most_listed) return;
    if (listed_.size() < ranges_) listed_.emplace_back(index, index);
    listed_.back().second = index;
  }

  /// To follow the description of the first wrong element, in a buffer of `count`.
  [[nodiscard]] std::string in_words(std::size_t count) const {
    if (elements_ == 0 || count == 1) return {};
    std::vector<std::string> places;
    places.reserve(listed_.size());
    for (const auto& [first, last] : listed_)
      places.push_back(first == last ? concat(first) : concat(first, " to ", last));
    return concat("; ", elements_, " of ", counted(count, "element"), elements_ == 1 ? " is" : " are",
                  " wrong, at ", join(places, ", "),
                  ranges_ > most_listed
                      ? concat(" and in ", counted(ranges_ - most_listed, "more range"), " up to ", last_)
                      : "");
  }

 private:
  static constexpr std::size_t most_listed = 4;

  std::size_t elements_ = 0;
  std::size_t ranges_ = 0;
  std::size_t last_ = 0;
  std::vector<std::pair<std::size_t, std::size_t>> listed_;
};

/// Where a pass found its first wrong element.
struct failed_pass {
  pass of;
  std::span<const segment> segments;  ///< All that the memory has loaded.
  std::size_t slot = 0;
  std::size_t offset = 0;  ///< Within the slot, like `buffer`.
  extent buffer;
};

/// What the pass has not yet found right, and perhaps overwritten, of one segment.
inline extent left_to_check(const failed_pass& failed, const segment& s) {
  const segment part = cut(s, failed.of.part);
  const std::size_t end = part.offset + part.bytes;
  // The tails come first, so all that lies before them is still there.
  if (failed.of.part == stretch::tail) return {s.offset, end <= failed.offset ? part.offset : end};
  return {std::max(part.offset, failed.offset), end};
}

/// Reads the rest of the buffer back. Empty for a fault in a guard zone.
inline std::string describe_spread(memory_space& memory, const pattern_tables& tables, const shape& call,
                                   const failed_pass& failed) {
  if (failed.offset < failed.buffer.begin || failed.offset >= failed.buffer.end) return {};
  const std::size_t width = call.width();
  const std::uint32_t salt = failed.of.check_salt + static_cast<std::uint32_t>(failed.slot);
  wrong_ranges ranges;
  common_explanation cause(tables, call, salt);
  std::vector<std::byte> found;
  for (const segment& s : failed.segments.subspan(failed.of.first_segment, failed.of.segments)) {
    if (!failed.of.checks(s) || s.offset < failed.buffer.begin || s.offset >= failed.buffer.end) continue;
    const extent left = left_to_check(failed, s);
    const segment part = cut(s, failed.of.part);
    for (std::size_t from = left.begin; from < left.end; from += found.size()) {
      found.resize(std::min<std::size_t>(left.end - from, 1_MiB));
      memory.read(found, failed.of.base + failed.slot * failed.of.stride + from);
      for (std::size_t i = 0; i < found.size() / width; ++i) {
        const std::size_t offset = from + i * width;
        if (offset >= part.offset && offset < failed.offset) continue;
        const std::uint64_t got = element_at(found, i, width);
        if (got == element_at(tables.bytes(), table_offset(s.after, salt, offset - s.offset) / width, width))
          continue;
        const std::size_t index = (offset - failed.buffer.begin) / width;
        ranges.add(index);
        cause.add(index, s.after, offset - s.offset, got);
      }
    }
  }
  return ranges.in_words((failed.buffer.end - failed.buffer.begin) / width) + cause.in_words();
}

}  // namespace collbench::detail::validate
