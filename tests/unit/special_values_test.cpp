#include <collbench/detail/model/value_properties.hpp>
#include <collbench/detail/validate/fault_spread.hpp>
#include <collbench/detail/validate/special_values.hpp>
#include <random>

#include "support/catch.hpp"

using namespace collbench;
using namespace collbench::detail;

namespace {

using validate::special_result;

/// What libraries differ in.
struct float_habits {
  bool flushes = false;
  bool starts_from_zero = false;
  bool ignores_nan = false;
};

std::uint64_t combine_floats(std::uint64_t a, std::uint64_t b, const shape& s, float_habits habits) {
  const validate::float_format format(s.type);
  const auto number = [&](std::uint64_t bits) {
    const bool flushed = habits.flushes && format.magnitude(bits) < format.smallest_normal();
    return static_cast<double>(validate::decode(flushed ? bits & format.sign() : bits, s.type));
  };
  if (habits.ignores_nan && (s.op == reduction::min || s.op == reduction::max) && format.is_nan(a)) return b;
  double result = 0;
  with_operator(s.op, [&]<class Op>(Op) { result = combine<Op::value>(number(a), number(b)); });
  return validate::encode_real(result, s.type);
}

/// The verdicts on a library that reduces the first `ranks` ranks' special values in random orders.
std::set<special_result> verdicts_on(const shape& s, int ranks, float_habits habits) {
  std::mt19937_64 random(3);
  const validate::special_values values(s);
  std::set<special_result> seen;
  for (std::size_t index = 0; index < s.count; ++index) {
    std::vector<std::uint64_t> left(habits.starts_from_zero && s.op == reduction::sum ? 1 : 0);
    for (int rank = 0; rank < ranks; ++rank) left.push_back(values.input(rank, index));
    std::shuffle(left.begin(), left.end(), random);
    for (; left.size() > 1; left.pop_back()) {
      std::uint64_t& other = left[random() % (left.size() - 1)];
      other = combine_floats(other, left.back(), s, habits);
    }
    seen.insert(values.judge({.ranks = ranks}, index, left[0]).result);
  }
  return seen;
}

/// How many of 1,000 exact results on three ranks change if each input goes through `cast`.
int changed_by(datatype type, reduction op, long double (*cast)(long double)) {
  const validate::oracle values(type, op, 3);
  int changed = 0;
  for (std::size_t index = 0; index < 1000; ++index) {
    const auto input = [&](int rank) { return cast(validate::decode(values.element(rank, 1, index), type)); };
    with_operator(op, [&]<class Op>(Op) {
      const long double result = combine<Op::value>(combine<Op::value>(input(0), input(1)), input(2));
      changed += result != validate::decode(values.element(0, 3, index), type) ? 1 : 0;
    });
  }
  return changed;
}

}  // namespace

TEST_CASE("numbers are rounded to the nearest float, with ties to even", "[inputs]") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    // Few digits make ties common.
    const double value =
        std::ldexp(static_cast<double>(random() % (1U << 26U)), static_cast<int>(random() % 280) - 180);
    REQUIRE(validate::encode_real(-value, datatype::f32) ==
            std::bit_cast<std::uint32_t>(static_cast<float>(-value)));
  }
  for (const datatype type : {datatype::f16, datatype::bf16, datatype::f8e4m3, datatype::f8e5m2}) {
    const validate::float_format format(type);
    for (std::uint64_t bits = 0; bits <= format.top(); ++bits)
      REQUIRE(validate::encode_real(static_cast<double>(validate::decode(bits, type)), type) == bits);
    CHECK(format.is_nan(validate::encode_real(std::nan(""), type)));
  }
  CHECK(validate::encode_real(65519, datatype::f16) == 0x7bff);
  CHECK(validate::encode_real(65520, datatype::f16) == 0x7c00);
  CHECK(validate::encode_real(1000, datatype::f8e4m3) == 0x7e);
}

TEST_CASE("exact inputs show a cast to whole numbers, or to a type with less range", "[inputs]") {
  for (const reduction op : std::span(reductions).first(4)) {
    CAPTURE(name_of(op));
    for (const datatype_info& type : datatypes) {
      CAPTURE(type.name);
      if (type.is_float) CHECK(changed_by(type.type, op, [](long double x) { return std::trunc(x); }) > 300);
    }
    CHECK(changed_by(datatype::bf16, op, [](long double x) {
            return validate::decode(validate::encode_real(static_cast<double>(x), datatype::f16),
                                    datatype::f16);
          }) > 700);
  }
}

TEST_CASE("data that is only moved has any bits, and its poison has others", "[inputs]") {
  for (const datatype_info& type : datatypes) {
    validate::pattern_tables tables;
    tables.select({.type = type.type});
    const std::size_t count = table_bytes / type.width;
    const std::size_t first = tables.of({}).table * count;
    std::set<std::uint64_t> top_bytes;
    for (std::size_t i = first; i < first + count; ++i) {
      const std::uint64_t bits = validate::element_at(tables.bytes(), i, type.width);
      top_bytes.insert(bits >> (8 * type.width - 8));
      if (bits == validate::element_at(tables.bytes(), i + count, type.width)) FAIL(type.name);
    }
    CHECK(top_bytes.size() == 256);
  }
}

TEST_CASE("no order of reduction is wrong on special values, whatever the library's habits", "[inputs]") {
  for (const datatype_info& type : datatypes) {
    for (const reduction op : std::span(reductions).first(type.is_float ? 4 : 0)) {
      for (const int ranks : {1, 2, 5}) {
        const shape s{.count = 400, .ranks = 5, .type = type.type, .op = op};
        CAPTURE(type.name, name_of(op), ranks);
        CHECK_FALSE(verdicts_on(s, ranks, {}).contains(special_result::wrong));
        CHECK_FALSE(verdicts_on(s, ranks, {true, true, true}).contains(special_result::wrong));
      }
    }
  }
}

TEST_CASE("a library's habits with special values are told apart", "[inputs]") {
  using enum special_result;
  const auto verdicts = [](datatype type, reduction op, float_habits habits) {
    return verdicts_on({.count = 1009, .ranks = 3, .type = type, .op = op}, 3, habits);
  };
  CHECK(verdicts(datatype::f32, reduction::sum, {}) == std::set{right});
  CHECK(verdicts(datatype::f32, reduction::sum, {.flushes = true}) == std::set{right, subnormal_flushed});
  CHECK(verdicts(datatype::f32, reduction::sum, {.starts_from_zero = true}) ==
        std::set{right, zero_loses_sign});
  CHECK(verdicts(datatype::f32, reduction::max, {}) == std::set{right, nan_wins, nan_ignored});
  CHECK(verdicts(datatype::f32, reduction::max, {.ignores_nan = true}) == std::set{right, nan_ignored});
  CHECK(verdicts(datatype::f8e4m3, reduction::sum, {}) == std::set{right, overflow_saturates});
}

TEST_CASE("losing any one special value is wrong", "[inputs]") {
  const reduction op = GENERATE(reduction::sum, reduction::avg, reduction::none);
  const validate::special_values values({.count = 1009, .ranks = 2, .type = datatype::bf16, .op = op});
  const piece source{.ranks = op == reduction::none ? 1 : 2};
  for (const std::uint64_t marker :
       {0xffffU, 0x7fffU, 0x7fc0U, 0x7f80U, 0xff80U, op == reduction::avg ? 0x7f00U : 0x7f7fU}) {
    int caught = 0;
    for (std::size_t index = 0; index < 1009; ++index) {
      if (values.input(0, index) == marker && values.judge(source, index, 0).result == special_result::wrong)
        ++caught;
    }
    CAPTURE(name_of(op), marker);
    CHECK(caught > 0);
  }
}

TEST_CASE("wrong elements are counted, and their first ranges listed", "[inputs]") {
  validate::wrong_ranges ranges;
  ranges.add(0);
  CHECK(ranges.in_words(50) == "; 1 of 50 elements is wrong, at 0");
  for (const std::size_t index : {1U, 2U, 7U, 9U, 10U, 20U}) ranges.add(index);
  CHECK(ranges.in_words(50) == "; 7 of 50 elements are wrong, at 0 to 2, 7, 9 to 10, 20");
  for (const std::size_t index : {30U, 31U, 40U}) ranges.add(index);
  CHECK_THAT(ranges.in_words(50), has("10 of 50") && has("9 to 10, 20 and in 2 more ranges up to 40"));
}

TEST_CASE("a missing rank is named under every operator, and noise names nobody", "[inputs]") {
  const datatype type = GENERATE(datatype::u8, datatype::i64, datatype::bf16, datatype::f32, datatype::f64);
  const reduction op = GENERATE(reduction::sum, reduction::prod, reduction::min, reduction::max);
  const shape s{.ranks = 6, .type = type, .op = op};
  validate::pattern_tables tables;
  tables.select(s);
  const pattern all = tables.of({.ranks = 6});
  const pattern without_last = tables.of({.ranks = 5});
  validate::common_explanation missing(tables, s, 9);
  int false_accusations = 0;
  for (std::size_t i = 0; i < 200; ++i) {
    const auto element = [&](const pattern& p) {
      return validate::element_at(tables.bytes(), table_offset(p, 9, i * s.width()) / s.width(), s.width());
    };
    if (element(without_last) != element(all)) missing.add(i, all, i * s.width(), element(without_last));
    validate::common_explanation noise(tables, s, 9);
    noise.add(i, all, i * s.width(), mix(7, i) & validate::all_bits_of(type));
    false_accusations += noise.in_words().empty() ? 0 : 1;
  }
  CAPTURE(info(type).name, name_of(op));
  CHECK_THAT(missing.in_words(), has("rank 5's contribution is missing"));
  CHECK(false_accusations == 0);
}

TEST_CASE("properties that do not apply are left out", "[inputs]") {
  CHECK(model::in_words(model::value_properties{}).empty());
  CHECK(model::in_words(
            {.same_on_every_run = true, .same_at_every_size = false, .special_values = {"a", "b"}}) ==
        std::vector<std::string>{"same bits on every run: yes, at every size: no", "special values: a; b"});
}
