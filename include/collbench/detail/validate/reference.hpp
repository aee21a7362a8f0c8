// What real-valued inputs reduce to in higher precision, and how far rounding may take a result from that.
#pragma once

#include <collbench/core/collective.hpp>
#include <collbench/detail/validate/streams.hpp>
#include <collbench/memory/arithmetic.hpp>

namespace collbench::detail::validate {

/// A stretch of a reference. It has a fixed size, so that ranks can exchange it as it is.
struct reference_block {
  static constexpr std::size_t length = 2048;

  std::array<double, length> values;
  double rounding;
  double reach;                           ///< No partial result, in any order, is larger in magnitude.
  std::array<double, length> remainders;  ///< Only of f64, and the last member so that it can be left out.
};

/// The largest error of an element after any order of operations. `peak` is the largest result, and
/// `reach` the largest partial one.
inline double rounding_bound(datatype type, reduction op, int ranks, double peak, double reach) {
  if (ranks == 1) return 0;
  const double unit = unit_roundoff(type);
  const double lost = ranks * underflow_of(type);
  if (op == reduction::sum) return (ranks - 1) * unit * reach + lost;
  // The reciprocal of the rank count is rounded, and so is the product with it.
  if (op == reduction::avg) return (ranks + 1) * unit * reach / ranks + lost;
  if (op == reduction::prod) return std::expm1((ranks - 1) * unit) * peak + lost * reach;
  return underflow_of(type);
}

/// `id` names the inputs but for their rank. `first` is the index in the piece of the block's first element.
template <std::floating_point Wide>
void reduce_block(const input_source& source, stream_id id, reduction op, const piece& p, std::size_t first,
                  reference_block& block) {
  constexpr std::size_t length = reference_block::length;
  std::array<Wide, length> results;
  std::array<double, length> reaches;
  std::array<double, length>& drawn = block.values;
  const double least = op == reduction::prod ? 1 : 0;
  for (id.rank = p.first_rank; id.rank < p.first_rank + p.ranks; ++id.rank) {
    draw(source, id, p.from + first, drawn);
    if (id.rank == p.first_rank) {
      std::copy(drawn.begin(), drawn.end(), results.begin());
      for (std::size_t i = 0; i < length; ++i) reaches[i] = std::max(std::abs(drawn[i]), least);
      continue;
    }
    with_operator(op == reduction::avg ? reduction::sum : op, [&]<class Op>(Op) {
      for (std::size_t i = 0; i < length; ++i) {
        results[i] = combine<Op::value, Wide>(results[i], drawn[i]);
        reaches[i] = combine<Op::value>(reaches[i], std::max(std::abs(drawn[i]), least));
      }
    });
  }
  if (op == reduction::avg) {
    for (Wide& result : results) result /= p.ranks;
  }
  double peak = 0;
  double reach = 0;
  for (std::size_t i = 0; i < length; ++i) {
    block.values[i] = static_cast<double>(results[i]);
    if constexpr (!std::same_as<Wide, double>)
      block.remainders[i] = static_cast<double>(results[i] - block.values[i]);
    reach = larger(reach, reaches[i]);
    peak = larger(peak, block.values[i]);
  }
  block.reach = reach;
  block.rounding = rounding_bound(id.type, op, p.ranks, peak, reach);
}

}  // namespace collbench::detail::validate
