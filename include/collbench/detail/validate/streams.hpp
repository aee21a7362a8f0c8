// Real-valued inputs and their references, as they are stored for a case.
#pragma once

#include <algorithm>
#include <cmath>
#include <collbench/detail/registry/input_source.hpp>
#include <collbench/detail/validate/encoding.hpp>
#include <collbench/memory/stream_recipe.hpp>
#include <cstring>
#include <utility>
#include <vector>

namespace collbench::detail::validate {

using registry::input_source;
using registry::stream_id;

/// The distance from 1 to the next number. One rounding errs by less than this share, even if it truncates.
inline double unit_roundoff(datatype type) { return std::ldexp(1.0, 1 - info(type).exact_bits); }

/// What one operation may lose near zero. Devices flush the subnormals of the types with a wide range.
inline double underflow_of(datatype type) {
  const int bias = float_format(type).bias;
  return std::ldexp(bias > 15 ? 1 : unit_roundoff(type), 1 - bias);
}

inline narrow_format narrow_format_of(datatype type) {
  const float_format format(type);
  return {.shift = 52 - format.fraction_bits,
          .scale = std::ldexp(1.0, 1023 - format.bias),
          .largest = format.largest()};
}

/// The largest magnitude that a case can hold. That of f64 leaves room for sums of squares.
inline double largest_value(datatype type) {
  return type == datatype::f64 ? 1e140 : static_cast<double>(decode(narrow_format_of(type).largest, type));
}

/// A stream's values from index `first` on, rounded to its type.
inline void draw(const input_source& source, const stream_id& id, std::size_t first, std::span<double> into) {
  source.fill(id, first, into);
  if (id.type == datatype::f32) {
    for (double& value : into) value = static_cast<float>(value);
  }
  if (!is_narrow_float(id.type)) return;
  const narrow_format format = narrow_format_of(id.type);
  if (info(id.type).width == 2) {
    for (double& value : into) value = value_of(rounded_to<std::uint16_t>(value, format), format);
  } else {
    for (double& value : into) value = value_of(rounded_to<std::uint8_t>(value, format), format);
  }
}

/// Element `index` of floats that need not be aligned.
inline double value_at(const std::byte* elements, std::size_t index, std::size_t width,
                       const narrow_format& format) {
  const auto read = [&](auto word) {
    std::memcpy(&word, elements + index * sizeof word, sizeof word);
    return value_of(word, format);
  };
  return width == 1   ? read(std::uint8_t{})
         : width == 2 ? read(std::uint16_t{})
         : width == 4 ? read(std::uint32_t{})
                      : read(std::uint64_t{});
}

struct input_stream {
  std::vector<std::byte> bytes;
  double peak = 0;
  stream_recipe recipe{};  ///< In place of the bytes, if the device computes them.

  void append(std::span<const double> values, datatype type) {
    const narrow_format format = narrow_format_of(type);
    const std::size_t at = bytes.size();
    bytes.resize(at + values.size() * info(type).width);
    const auto store = [&](auto encoded) {
      std::byte* to = bytes.data() + at;
      double most = peak;
      for (const double value : values) {
        const auto element = encoded(value);
        std::memcpy(std::exchange(to, to + sizeof element), &element, sizeof element);
        most = larger(most, value);
      }
      peak = most;
    };
    if (type == datatype::f64) store([](double value) { return value; });
    if (type == datatype::f32) store([](double value) { return static_cast<float>(value); });
    if (info(type).width == 2) store([&](double value) { return rounded_to<std::uint16_t>(value, format); });
    if (info(type).width == 1) store([&](double value) { return rounded_to<std::uint8_t>(value, format); });
  }
};

struct reference_stream {
  std::vector<double> values;
  std::vector<double> remainders;  ///< Beyond a double. Empty, or one for each value.
  double rounding = 0;             ///< The largest error that an exact algorithm may have in an element.
  double peak = 0;
  double squares = 0;
  stream_recipe recipe{};  ///< In place of the values, if the device computes them.

  void append(std::span<const double> more) {
    values.insert(values.end(), more.begin(), more.end());
    double most = peak;
    double sum = 0;
    for (const double value : more) {
      most = larger(most, value);
      sum += value * value;
    }
    peak = most;
    squares += sum;
  }

  [[nodiscard]] stream_source source_of_remainders() const {
    stream_source source{std::as_bytes(std::span(remainders))};
    if (recipe.width == sizeof(double)) source.recipe = recipe;
    source.recipe.stores = stream_recipe::part::remainders;
    return source;
  }

  /// How far one element may be off. Errors that are spread normally stay within ten times their RMS, and
  /// those of a codec with a scale grow with the largest value.
  [[nodiscard]] double largest_error(double tolerance) const {
    const double rms =
        std::sqrt(squares / static_cast<double>(std::max<std::size_t>(values.size() + recipe.length, 1)));
    return rounding + tolerance * std::max(10 * rms, 3 * peak);
  }
};

/// The elements of a buffer that a stream is for.
struct stream_place {
  std::size_t at = 0;
  std::size_t count = 0;
  std::size_t step = 0;     ///< Elements from one window of the stream to the next.
  std::size_t buffer = 0;   ///< 0 for the input or the output. The further buffers count from 1.
  std::string_view name{};  ///< Of a further buffer.
};

struct stored_input {
  stream_place place;
  std::shared_ptr<const input_stream> stream;
};

struct stored_output {
  stream_place place;
  std::shared_ptr<const reference_stream> reference;
};

/// What one rank needs for one case.
struct case_streams {
  std::size_t positions = 1;  ///< The windows in each stream.
  std::vector<stored_input> inputs{};
  std::vector<stored_output> outputs{};
  std::string refusal{};  ///< Why the case cannot run on these inputs; empty if it can.
};

}  // namespace collbench::detail::validate
