// The inputs and outputs of a workspace on real-valued inputs. Guard zones and scratch keep their patterns.
#pragma once

#include <collbench/detail/validate/arena_map.hpp>
#include <collbench/detail/validate/error_tally.hpp>
#include <collbench/detail/validate/streams.hpp>

namespace collbench::detail::validate {

class stream_buffers {
 public:
  stream_buffers(case_streams streams, const shape& call) : streams_(std::move(streams)), call_(call) {}

  /// Gives the streams to `memory`, and returns whether it has room for them.
  bool load(memory_space& memory, const arena_map& map) {
    memory_ = &memory;
    std::vector<stream_source> stored;
    stored.reserve(streams_.inputs.size() + 2 * streams_.outputs.size());
    for (const stored_input& input : streams_.inputs)
      stored.push_back({input.stream->bytes, input.stream->recipe});
    for (const stored_output& output : streams_.outputs) {
      stored.push_back({std::as_bytes(std::span(output.reference->values)), output.reference->recipe});
      stored.push_back(output.reference->source_of_remainders());
    }
    const std::vector<const std::byte*> placed = memory.place_streams(stored);
    if (placed.size() != stored.size()) return false;
    segments_.clear();
    add_segments(placed, map, map.out, 0);
    for (const buffer_layout& l : map.contenders) add_segments(placed, map, l.out, l.tolerance);
    memory.load_streams(segments_);
    return true;
  }

  /// Does to the inputs and outputs what `p` says, for the contender with the layout of that number.
  void run(pass p, std::size_t layout) {
    if (!found_.fault.empty() && p.check) return;
    const std::size_t inputs = streams_.inputs.size();
    const std::size_t outputs = streams_.outputs.size();
    const std::size_t own = p.check ? (layout + 1) * (inputs + outputs) : 0;
    // A contender that answers in its input has its output elsewhere than the poison goes.
    const bool moved = outputs != 0 && segments_[own + inputs].offset != segments_[inputs].offset;
    if (!call_.in_place() && !moved) {
      run_over(p, own, inputs + outputs);
      return;
    }
    // Where buffers overlap, the inputs are not written before all is checked. The outputs' tails are
    // poisoned at once if no later check reads them, so that a send which is still under way delivers the
    // poison.
    pass checking = p;
    checking.write_inputs = false;
    checking.write_rest = p.write_rest && p.part == stretch::tail &&
                          (call_.in_place() || segments_[own].bytes == segments_[own + inputs].bytes);
    // A call in place may overwrite its input, but not its operands.
    const std::size_t used_up =
        call_.in_place() && inputs != 0 && streams_.inputs[0].place.buffer == 0 ? 1 : 0;
    run_over(checking, own + used_up, inputs + outputs - used_up);
    if (p.part == stretch::tail) return;
    p.part = stretch::whole;
    p.check = false;
    // In place the input goes over the poison, so one is not written without the other.
    if (call_.in_place()) p.write_inputs = p.write_rest = p.write_inputs || p.write_rest;
    run_over(p, inputs, outputs);
    run_over(p, 0, inputs);
  }

  [[nodiscard]] bool has_fault() const { return !found_.fault.empty(); }

  /// What the passes have found since the last time.
  sample_errors take_errors() { return std::exchange(found_, {}); }

 private:
  /// The inputs, and then the outputs. The first such list has them where the collective does.
  void add_segments(const std::vector<const std::byte*>& placed, const arena_map& map, extent out,
                    double tolerance) {
    const std::size_t width = call_.width();
    const auto offset_of = [&](const stream_place& place, extent main) {
      return (place.buffer == 0 ? main : map.further[place.buffer - 1]).begin + place.at * width;
    };
    auto next = placed.begin();
    for (const stored_input& input : streams_.inputs) {
      segments_.push_back({.offset = offset_of(input.place, map.in),
                           .bytes = input.place.count * width,
                           .values = *next++,
                           .step = input.place.step});
    }
    for (const stored_output& output : streams_.outputs) {
      const bool wide = output.reference->source_of_remainders().bytes() != 0;
      segments_.push_back({.offset = offset_of(output.place, out),
                           .bytes = output.place.count * width,
                           .reference = reinterpret_cast<const double*>(next[0]),
                           .remainders = wide ? reinterpret_cast<const double*>(next[1]) : nullptr,
                           .largest_error = output.reference->largest_error(tolerance),
                           .step = output.place.step});
      next += 2;
    }
  }

  void run_over(pass p, std::size_t first, std::size_t count) {
    p.first_segment = first;
    p.segments = count;
    if (count == 0 || !(p.check || p.write_inputs || p.write_rest)) return;
    const stream_pass whole{p, streams_.positions, narrow_format_of(call_.type),
                            poison_for(0, call_.type, call_.op)};
    const stream_errors errors = memory_->run_streams(whole);
    if (!p.check) return;
    found_.sums.add(errors);
    for (std::size_t i = first; i < first + count; ++i) {
      const stream_segment& s = segments_[i];
      found_.largest_allowed = std::max(found_.largest_allowed, s.largest_error);
      if (errors.first_wrong != stream_errors::none && errors.first_wrong % p.stride - s.offset < s.bytes)
        found_.fault = describe(whole, i, errors.first_wrong);
    }
  }

  [[nodiscard]] std::string describe(const stream_pass& p, std::size_t segment, std::size_t offset) const {
    const stream_segment& s = segments_[segment];
    const std::size_t number = segment % (streams_.inputs.size() + streams_.outputs.size());
    const std::size_t index = (offset % p.over.stride - s.offset) / call_.width();
    const auto element = [index](const stream_place& place, std::string_view main) {
      return concat(place.buffer == 0 ? main : place.name, " index ", place.at + index);
    };
    if (s.values != nullptr)
      return element(streams_.inputs[number].place, "input") + ": the input was modified";
    const stored_output& output = streams_.outputs[number - streams_.inputs.size()];
    std::uint64_t got = 0;
    memory_->read(std::as_writable_bytes(std::span(&got, 1)).first(call_.width()), p.over.base + offset);
    const std::size_t start =
        s.step *
        window_position(p.positions, p.over.check_salt + static_cast<std::uint32_t>(offset / p.over.stride));
    double expected = 0;
    memory_->read(std::as_writable_bytes(std::span(&expected, 1)),
                  reinterpret_cast<const std::byte*>(s.reference + start + index));
    const bool exact = s.largest_error == output.reference->rounding;
    const std::string remark =
        got == p.poison ? "never written, or reduced into without being set"
        : exact ? fmt::format("rounding allows an error of {:.3g}; a lossy algorithm states its tolerance",
                              s.largest_error)
                : fmt::format("the tolerance allows one element an error of {:.3g}", s.largest_error);
    const int digits = call_.type == datatype::f64 ? 17 : 9;
    return fmt::format("{}: expected {:.{}g}, got {:.{}g} ({})", element(output.place, "output"), expected,
                       digits, static_cast<double>(decode(got, call_.type)), digits, remark);
  }

  memory_space* memory_ = nullptr;
  case_streams streams_;
  shape call_;
  std::vector<stream_segment> segments_;
  sample_errors found_;
};

}  // namespace collbench::detail::validate
