#include <collbench/detail/validate/oracle.hpp>
#include <collbench/detail/validate/poison.hpp>
#include <random>

#include "support/catch.hpp"

using namespace collbench;
using namespace collbench::detail;

namespace {

/// What a library computes: `value` rounded, or wrapped, into the type. It saturates, and flushes subnormals.
long double in_type(long double value, datatype type) {
  if (!info(type).is_float)
    return validate::decode(static_cast<std::uint64_t>(static_cast<validate::whole_number>(value)), type);
  const validate::float_format format(type);
  if (std::abs(value) < validate::decode(format.smallest_normal(), type)) return 0;
  const long double largest = validate::decode(format.largest(), type);
  if (std::isfinite(value)) value = std::clamp(value, -largest, largest);
  int exponent = 0;
  const long double mantissa = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(mantissa, info(type).exact_bits)),
                    exponent - info(type).exact_bits);
}

long double reduce_in_type(std::vector<long double> values, datatype type, reduction op,
                           std::mt19937_64& random) {
  while (values.size() > 1) {
    const long double last = values.back();
    values.pop_back();
    long double& other = values[random() % values.size()];
    with_operator(op, [&]<class Op>(Op) { other = in_type(combine<Op::value>(other, last), type); });
  }
  return values[0];
}

}  // namespace

TEST_CASE("inputs reduce exactly in any order, for narrow types on 1,000 ranks too") {
  std::mt19937_64 random(7);
  for (const datatype_info& type : datatypes) {
    for (const reduction op : std::span(reductions).first(4)) {
      for (const int ranks : {1, 2, 3, 31, 32, 64, 1000}) {
        const validate::oracle values(type.type, op, ranks);
        for (std::size_t index = 0; index < 40; ++index) {
          std::vector<long double> inputs(static_cast<std::size_t>(ranks));
          for (int rank = 0; long double& input : inputs)
            input = validate::decode(values.element(rank++, 1, index), type.type);
          const long double expected = validate::decode(values.element(0, ranks, index), type.type);
          CAPTURE(type.name, name_of(op), ranks, index);
          REQUIRE(reduce_in_type(inputs, type.type, op, random) == expected);
          // The largest partial sum of any order is within the sum of the magnitudes.
          long double partial = 0;
          for (int rank = 0; rank < ranks && op == reduction::sum; ++rank)
            partial += std::abs(static_cast<long double>(values.input(rank, index)));
          REQUIRE(partial < std::ldexp(1.0L, type.exact_bits));
        }
      }
    }
  }
}

TEST_CASE("any rank that stands in for another changes the result, for narrow types on 1,000 ranks too") {
  const datatype type = GENERATE(datatype::i8, datatype::u8, datatype::bf16, datatype::f32);
  const reduction op = GENERATE(reduction::sum, reduction::prod, reduction::min, reduction::max);
  constexpr int ranks = 1000;
  const validate::oracle values(type, op, ranks);
  for (const int missing : {0, 1, 500, 999}) {
    bool noticed = false;
    for (std::size_t index = 0; index < table_bytes / info(type).width && !noticed; ++index) {
      validate::whole_number result = values.input((missing + 1) % ranks, index);
      if (result == values.input(missing, index)) continue;
      for (int rank = 0; rank < ranks; ++rank) {
        if (rank != missing)
          with_operator(
              op, [&]<class Op>(Op) { result = combine<Op::value>(result, values.input(rank, index)); });
      }
      noticed = result != values.reduced(0, ranks, index);
    }
    CAPTURE(info(type).name, name_of(op), missing);
    CHECK(noticed);
  }
}

TEST_CASE("an average of floats is the same whether the division comes first or last") {
  std::mt19937_64 random(5);
  for (const datatype_info& type : datatypes) {
    for (const int ranks : {1, 2, 3, 5, 6, 7, 8, 41, 49, 64, 1000}) {
      if (!type.is_float || ranks > validate::most_ranks_to_average(type.type)) continue;
      const validate::oracle values(type.type, reduction::avg, ranks);
      const long double share = in_type(1.0L / ranks, type.type);
      for (std::size_t index = 0; index < 40; ++index) {
        std::vector<long double> inputs;
        std::vector<long double> scaled;
        for (int rank = 0; rank < ranks; ++rank) {
          inputs.push_back(validate::decode(values.element(rank, 1, index), type.type));
          scaled.push_back(in_type(inputs.back() * share, type.type));
        }
        const long double expected = validate::decode(values.element(0, ranks, index), type.type);
        const long double sum = reduce_in_type(inputs, type.type, reduction::sum, random);
        CAPTURE(type.name, ranks, index);
        REQUIRE(reduce_in_type(scaled, type.type, reduction::sum, random) == expected);
        REQUIRE(in_type(sum * share, type.type) == expected);
        REQUIRE(in_type(sum / ranks, type.type) == expected);
      }
    }
  }
}

TEST_CASE("poison shows through every operator") {
  for (const datatype_info& type : datatypes) {
    for (const reduction op : std::span(reductions).first(4)) {
      const validate::oracle values(type.type, op, 3);
      for (std::size_t index = 0; index < 2000; ++index) {
        const std::uint64_t bits = values.element(0, 3, index);
        const long double right = validate::decode(bits, type.type);
        const long double poison = validate::decode(validate::poison_for(bits, type.type, op), type.type);
        CAPTURE(type.name, name_of(op), index);
        REQUIRE(poison != right);
        with_operator(op, [&]<class Op>(Op) {
          for (const long double both :
               {combine<Op::value>(poison, right), combine<Op::value>(right, poison)})
            REQUIRE(in_type(both, type.type) != right);
        });
      }
    }
  }
}

TEST_CASE("every bit of an integer takes both values, in results") {
  for (const datatype_info& type : datatypes) {
    for (const reduction op : {reduction::sum, reduction::min, reduction::max}) {
      if (type.is_float) continue;
      constexpr int ranks = 2;
      const validate::oracle values(type.type, op, ranks);
      const std::uint64_t all_bits = ~std::uint64_t{0} >> (64 - 8 * type.width);
      std::uint64_t set = 0;
      std::uint64_t clear = 0;
      for (std::size_t index = 0; index < 100; ++index) {
        set |= values.element(0, ranks, index) & all_bits;
        clear |= ~values.element(0, ranks, index) & all_bits;
      }
      CAPTURE(type.name, name_of(op));
      CHECK(set == all_bits);
      CHECK(clear == all_bits);
    }
  }
}

TEST_CASE("a segment's tail and the rest make the whole, and its middle spares the ends") {
  for (std::size_t bytes = 0; bytes < 600; ++bytes) {
    const segment whole{.offset = 8, .bytes = bytes};
    const segment tail = cut(whole, stretch::tail);
    const segment middle = cut(whole, stretch::middle);
    CAPTURE(bytes);
    REQUIRE(tail.offset == 8 + cut(whole, stretch::before_tail).bytes);
    REQUIRE(tail.offset + tail.bytes == 8 + bytes);
    REQUIRE(tail.after.from == tail.offset - 8);
    REQUIRE(middle.offset + middle.bytes <= 8 + bytes);
    if (bytes >= 128) REQUIRE((middle.offset > 8 && middle.offset + middle.bytes < 8 + bytes));
  }
}

TEST_CASE("narrow floats have the standard encodings") {
  CHECK(validate::encode(-15, datatype::f8e4m3) == 0xd7);
  CHECK(validate::encode(7, datatype::f8e5m2) == 0x47);
  CHECK(validate::decode(0x7e, datatype::f8e4m3) == 448);
  CHECK(validate::decode(0x01, datatype::f8e4m3) == 0.001953125L);
  CHECK(std::isnan(validate::decode(0x7f, datatype::f8e4m3)));
  CHECK(std::isinf(validate::decode(0x7c, datatype::f8e5m2)));
  CHECK(validate::encode(1, datatype::f16) == 0x3c00);
  CHECK(validate::encode(-2047, datatype::f16) == 0xe7ff);
  CHECK(validate::encode(0, datatype::f16) == 0);
  CHECK(validate::encode(-2, datatype::bf16) == 0xc000);
  CHECK(validate::decode(0x3555, datatype::f16) == 0.333251953125L);
  CHECK(std::isinf(validate::decode(0x7c00, datatype::f16)));
  CHECK(validate::decode(0xff, datatype::i8) == -1);
}

TEST_CASE("a pattern moves with its key, its salt and its chunk") {
  const auto differing = [](auto offset) {
    int count = 0;
    for (std::uint32_t i = 0; i < 2000; ++i) count += offset(i) != offset(i + 1) ? 1 : 0;
    return count;
  };
  CHECK(differing([](std::uint32_t i) { return table_offset({0, i, 0}, 0, 0); }) >= 1990);
  CHECK(differing([](std::uint32_t i) { return table_offset({0, 0, 0}, i, 0); }) >= 1990);
  CHECK(differing([](std::uint32_t i) { return table_offset({0, 0, 0}, 0, i * chunk_bytes); }) >= 1990);
}
