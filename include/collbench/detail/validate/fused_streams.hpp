// The inputs, operands and references of a fused collective's case.
#pragma once

#include <collbench/detail/validate/fused_reference.hpp>
#include <collbench/detail/validate/streams.hpp>
#include <memory>

namespace collbench::detail::validate {

/// A reference function may do anything with an index, so a window cannot slide over its results. Samples
/// take turns among this many whole sets of data instead. It is the same on every rank.
inline std::size_t data_sets(const registry::collective_spec& collective, const shape& s) {
  const std::size_t elements = collective.bytes(s) / s.width();
  return elements <= 1_KiB     ? 61
         : elements <= 16_KiB  ? 13
         : elements <= 256_KiB ? 5
         : elements <= 4_MiB   ? 3
                               : 2;
}

/// The largest error that an exact algorithm may have, as a share of an output's largest value. There is no
/// worst case for an unknown function. This allows for the reduction and a few more operations in the element
/// type, and for a sum along a row in at least single precision, all with errors that add up at random.
inline double fused_rounding(const shape& s, std::size_t row_width) {
  const double along_row = std::min(unit_roundoff(s.type), unit_roundoff(datatype::f32));
  return (2 + std::sqrt(s.ranks)) * unit_roundoff(s.type) +
         4 * std::sqrt(static_cast<double>(row_width)) * along_row;
}

/// About what fused_streams() holds.
inline std::size_t fused_bytes(const registry::collective_spec& collective, const shape& s, int rank) {
  const layout counts = collective.buffers(s, rank);
  std::size_t read = counts.in;
  std::size_t written = counts.out;
  for (const operand& each : collective.operands) read += collective.elements(each.one, counts);
  for (const further_output& each : collective.further_outputs)
    written += collective.elements(each.one, counts);
  return data_sets(collective, s) * (read * s.width() + written * sizeof(double)) +
         2 * (read + written) * sizeof(double);
}

/// `id` names the rank's own input.
inline case_streams fused_streams(const registry::collective_spec& collective, const shape& s,
                                  const input_source& source, const stream_id& id) {
  const std::size_t sets = data_sets(collective, s);
  std::size_t set = 0;
  const value_source values = [&](std::size_t stream, int rank, std::size_t count) {
    stream_id theirs = id;
    theirs.rank = rank;
    theirs.operand = static_cast<int>(stream);
    std::vector<double> drawn(count);
    draw(source, theirs, set * count, drawn);
    return drawn;
  };
  const generated_call own(collective, s, values);
  const std::size_t operands = collective.operands.size();
  std::vector<input_stream> read(1 + operands);
  std::vector<reference_stream> written(1 + collective.further_outputs.size());
  for (; set < sets; ++set) {
    for (std::size_t i = 0; i < read.size(); ++i) {
      const std::vector<double> drawn = i == 0 ? own.input(id.rank) : own.operand(i - 1, id.rank);
      read[i].bytes.reserve(sets * drawn.size() * s.width());
      read[i].append(drawn, s.type);
    }
    const std::vector<std::vector<double>> results = fused_outputs(collective, s, id.rank, values);
    for (std::size_t i = 0; i < written.size(); ++i) {
      written[i].values.reserve(sets * results[i].size());
      written[i].append(results[i]);
    }
  }

  case_streams streams{.positions = sets};
  const auto place = [&](std::size_t count, std::size_t buffer) {
    return stream_place{.count = count,
                        .step = count,
                        .buffer = buffer,
                        .name = buffer == 0 ? "" : collective.further_name(buffer - 1)};
  };
  double peak = 0;
  for (std::size_t i = 0; i < read.size(); ++i) {
    const std::size_t count = read[i].bytes.size() / s.width() / sets;
    if (count == 0) continue;
    peak = larger(peak, read[i].peak);
    streams.inputs.push_back({place(count, i), std::make_shared<input_stream>(std::move(read[i]))});
  }
  for (std::size_t i = 0; i < written.size(); ++i) {
    const std::size_t count = written[i].values.size() / sets;
    if (count == 0) continue;
    peak = larger(peak, written[i].peak);
    written[i].rounding =
        fused_rounding(s, collective.row_width) * written[i].peak + s.ranks * underflow_of(s.type);
    streams.outputs.push_back(
        {place(count, i == 0 ? 0 : operands + i), std::make_shared<reference_stream>(std::move(written[i]))});
  }
  if (exceeds(peak, largest_value(s.type)))
    streams.refusal =
        concat("the values or results of ", source.name, " leave the range of ", info(s.type).name);
  return streams;
}

}  // namespace collbench::detail::validate
