// Real-valued inputs, their files and references, and the bounds that contenders are held to.
#include <collbench/detail/validate/stream_store.hpp>
#include <numeric>
#include <set>

#include "support/catch.hpp"
#include "support/plans.hpp"

using namespace collbench;
using namespace collbench::detail;

namespace {
namespace lossy {

std::vector<double> drawn(const registry::input_source_ptr& source, std::size_t count,
                          registry::stream_id id = {}, std::size_t first = 0) {
  std::vector<double> values(count);
  validate::draw(*source, id, first, values);
  return values;
}

std::vector<double> drawn(const std::string& inputs, std::size_t count) {
  return drawn(plan::parse_inputs(inputs).source, count);
}

double moment(const std::vector<double>& values, int power) {
  double sum = 0;
  for (const double value : values) sum += std::pow(value, power);
  return sum / static_cast<double>(values.size());
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                const std::string& fortran = "False") {
  std::string header =
      concat("{'descr': '", descr, "', 'fortran_order': ", fortran, ", 'shape': ", shape, ", }");
  header.resize(117, ' ');
  return std::string("\x93NUMPY\1\0\x76\0", 10) + header + "\n" + data;
}

struct alone final : group {
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  [[nodiscard]] int fortran_handle() const override { return 0; }
  [[nodiscard]] location where(int /*rank*/) const override { return {}; }
  void barrier() const override {}
  void barrier_while(void (* /*progress*/)(void*), void* /*context*/) const override {}
  void broadcast_bytes(std::span<std::byte> /*bytes*/, int /*root*/) const override {}
  void all_gather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) const override {
    std::copy(mine.begin(), mine.end(), all.begin());
  }
};

/// One rank's buffers for an all-reduce of normal floats on one rank, which is a copy.
class copier {
 public:
  static constexpr std::size_t count = 20'000;

  explicit copier(double tolerance)
      : buffers_(collective_, request_, {{.tolerance = tolerance}}, host_memory::traits, tables_),
        tally(tolerance) {
    buffers_.use(validate::stream_store().of(collective_, request_));
    REQUIRE(buffers_.allocate_in(memory_));
  }

  /// Copies, lets `spoil` change the input and the output, and returns the fault.
  std::string call(const std::function<void(float* in, float* out)>& spoil) {
    const registry::batch b = buffers_.begin(0);
    std::memcpy(b.out, b.in, (count - skipped) * sizeof(float));
    spoil(reinterpret_cast<float*>(b.in), reinterpret_cast<float*>(b.out));
    const bool guards_hurt = buffers_.finish(0).has_value();
    return (guards_hurt ? "guard" : "") + tally.add(buffers_.take_errors());
  }

 private:
  alone ranks_;
  host_memory memory_{{.host = ranks_}};
  registry::collective_spec collective_ = registry::specify<all_reduce<float>>();
  validate::workspace_request request_{.call = {.count = count, .op = reduction::sum},
                                       .inputs = validate::normal_inputs(1)};
  validate::pattern_tables tables_;
  validate::workspace buffers_;

 public:
  validate::error_tally tally;
  std::size_t skipped = 0;
};

auto scaled_by(float factor) {
  return [factor](float* /*in*/, float* out) {
    for (float& value : std::span(out, copier::count)) value *= factor;
  };
}

int copies(const float* /*in*/, float* /*out*/, int /*count*/, MPI_Comm /*ranks*/) { return 0; }

}  // namespace lossy
}  // namespace

TEST_CASE("each distribution has its moments, and any part of a stream can be drawn alone", "[lossy]") {
  const std::vector<double> normal = lossy::drawn("normal:2", 100'000);
  CHECK(std::abs(lossy::moment(normal, 1)) < 0.03);
  CHECK(std::abs(lossy::moment(normal, 2) - 4) < 0.08);
  CHECK(std::abs(lossy::moment(normal, 4) - 48) < 2.5);
  CHECK(std::set(normal.begin(), normal.end()).size() > 99'000);
  CHECK(std::abs(validate::normal_magnitude(0.05) - 1.959963984540054) < 1e-9);
  CHECK(std::abs(lossy::moment(lossy::drawn("uniform:-3:1", 10'000), 1) + 1) < 0.05);
  const std::vector<double> sparse = lossy::drawn("sparse:0.1", 10'000);
  CHECK(std::abs(std::count(sparse.begin(), sparse.end(), 0.0) - 9000) < 120);
  CHECK(lossy::moment(lossy::drawn("zeros", 10), 2) == 0);
  CHECK(lossy::drawn(validate::normal_inputs(2), 1, {}, 777)[0] == normal[777]);
  for (const registry::stream_id other : {registry::stream_id{.seed = 1}, {.rank = 1}, {.operand = 1}})
    CHECK(lossy::drawn(validate::normal_inputs(2), 1, other)[0] != normal[0]);
}

TEST_CASE("normal values follow their quantiles into the far tail", "[lossy]") {
  const normal_table normal = validate::standard_normal();
  for (std::uint64_t i = 0; i < 2000; ++i) {
    const std::uint64_t bits = (mix(5, i) | std::uint64_t{1} << 63U) >> (i % normal_table::octaves);
    const double value = normal.value(bits);
    CAPTURE(bits);
    CHECK(std::abs(std::abs(value) - validate::normal_magnitude(static_cast<double>(bits) * 0x1p-64)) < 1e-4);
    CHECK((value > 0) == (bits % 2 == 1));
  }
}

TEST_CASE("the passes read every narrow float as decode() does", "[lossy]") {
  for (const datatype type : {datatype::f8e4m3, datatype::f8e5m2, datatype::f16, datatype::bf16}) {
    const std::size_t width = info(type).width;
    const narrow_format format = validate::narrow_format_of(type);
    std::size_t wrong = 0;
    for (std::uint64_t bits = 0; bits >> (8 * width) == 0; ++bits) {
      const auto value = static_cast<double>(validate::decode(bits, type));
      const double read = validate::value_at(reinterpret_cast<const std::byte*>(&bits), 0, width, format);
      const std::uint64_t back =
          width == 1 ? rounded_to<std::uint8_t>(value, format) : rounded_to<std::uint16_t>(value, format);
      if (std::isfinite(value) ? read != value || back != bits : !std::isnan(read)) ++wrong;
    }
    CAPTURE(info(type).name);
    CHECK(wrong == 0);
  }
}

TEST_CASE("a reference is more precise than its type, and every order of sums is within its bound",
          "[lossy]") {
  const datatype type = GENERATE(datatype::bf16, datatype::f32, datatype::f64);
  const registry::input_source_ptr source = validate::normal_inputs(1);
  const auto block = std::make_unique<validate::reference_block>();
  validate::reduce_block<long double>(*source, {.type = type}, reduction::sum,
                                      {.first_rank = 1, .ranks = 3, .from = 5}, 0, *block);
  const auto rounded = [type](double value) {
    return static_cast<double>(validate::decode(validate::encode_real(value, type), type));
  };
  double worst = 0;
  for (std::size_t i = 0; i < 200; ++i) {
    std::array<double, 3> terms{};
    for (int rank = 1; double& term : terms)
      term = lossy::drawn(source, 1, {.rank = rank++, .type = type}, 5 + i)[0];
    std::sort(terms.begin(), terms.end());
    do {
      const double sum = rounded(rounded(terms[0] + terms[1]) + terms[2]);
      worst = std::max(worst, std::abs(sum - block->values[i] - block->remainders[i]));
    } while (std::next_permutation(terms.begin(), terms.end()));
  }
  CHECK(worst <= block->rounding);
  CHECK(worst > block->rounding / 30);
}

TEST_CASE("stored streams grow with the case and not with the ranks, and refuse what would overflow",
          "[lossy]") {
  validate::stream_store store;
  validate::workspace_request request{.call = {.count = 4096, .ranks = 16},
                                      .inputs = validate::normal_inputs(1)};
  std::size_t stored = 0;
  for (const validate::stored_output& output : store.of(registry::specify<all_to_all<>>(), request).outputs)
    stored += output.reference->values.size();
  CHECK(stored <= 2 * 16 * 4096);
  request = {.call = {.count = 4, .ranks = 2, .type = datatype::f16, .op = reduction::sum},
             .inputs = validate::uniform_inputs(4e4, 5e4)};
  CHECK_THAT(store.of(registry::specify<all_reduce<>>(), request).refusal, has("can leave the range of f16"));
}

TEST_CASE("a lossy contender is held to its tolerance, and to a bound on each element", "[lossy]") {
  lossy::copier within(0.02);
  CHECK(within.call(lossy::scaled_by(1.015F)).empty());
  CHECK(std::abs(within.tally.rms() - 0.015) < 1e-6);
  CHECK(within.tally.largest() > 0.045);
  CHECK(within.tally.final_fault().empty());
  CHECK_THAT(within.call([](float*, float* out) { out[1234] += 0.5F; }),
             has("output index 1234") && has("one element"));
  CHECK_THAT(within.call([](float* in, float*) { in[7] = 0; }), has("input index 7: the input was modified"));
  CHECK(within.call([](float*, float* out) { out[lossy::copier::count] = 0; }) == "guard");
  CHECK(within.call(lossy::scaled_by(1)).empty());
  within.skipped = 1;
  CHECK_THAT(within.call([](float*, float*) {}), has("output index 19999") && has("never written"));

  CHECK_THAT(lossy::copier(0.02).call(lossy::scaled_by(1.03F)), has("the RMS error is 3%"));
  lossy::copier barely(0.02);
  CHECK(barely.call(lossy::scaled_by(1.0205F)).empty());
  CHECK_THAT(barely.tally.final_fault(), has("2.05%"));
  CHECK_THAT(lossy::copier(0).call(lossy::scaled_by(1.000001F)), has("rounding allows"));
}

TEST_CASE("real-valued inputs change from sample to sample", "[lossy]") {
  lossy::copier exact(0);
  std::set<float> firsts;
  for (int sample = 0; sample < 5; ++sample)
    CHECK(exact.call([&](const float* in, float*) { firsts.insert(*in); }).empty());
  CHECK(firsts.size() == 5);
}

TEST_CASE("an input file gives each rank its share, or says what is wrong with it", "[lossy]") {
  const std::string floats = lossy::bytes_of<float>({1, 2, 3, 4, 5, 6});
  for (const std::string& contents :
       {floats, lossy::npy("<f4", "(2, 3)", floats),
        lossy::npy("<f8", "(6,)", lossy::bytes_of<double>({1, 2, 3, 4, 5, 6}))}) {
    const registry::input_source_ptr file = validate::file_inputs("some/x.dat", contents);
    CHECK(file->name == "file:x.dat");
    CHECK(file->length(datatype::f32) == 6);
    CHECK(lossy::drawn(file, 3, {.rank = 1, .ranks = 2}, 1) == std::vector<double>{5, 6, 4});
    CHECK_THAT(
        plan::refusal_of_inputs(file.get(), registry::specify<all_reduce<>>(), {.count = 4, .ranks = 2}, 0),
        has("3 values for each rank"));
  }
  const std::vector<std::pair<std::string, std::string>> bad{
      {"", "has no values"},
      {floats + "x", "no whole number of f32"},
      {"1.5,2.5\n", "is text"},
      {"weights in µV\n1.5\n2.5\n3.5\n", "is text"},
      {std::string{'\xFF', '\xFE', '1', 0}, "is text"},
      {"PK\3\4abcd", "archive"},
      {lossy::bytes_of<float>({1, NAN}), "NaN at index 1"},
      {lossy::npy("<i4", "(6,)", floats), "holds '<i4'"},
      {lossy::npy(">f4", "(6,)", floats), "holds '>f4'"},
      {lossy::npy("<f4", "(7,)", floats), "shape"},
      {lossy::npy("<f4", "(x,)", floats), "damaged shape"},
      {lossy::npy("<f4", "(2, 3)", floats, "True"), "Fortran"},
      {lossy::npy("<f4", "(6,)", floats).substr(0, 40), "ends inside its header"}};
  for (const auto& [contents, message] : bad) {
    const std::string& text = contents;
    CHECK_THROWS_WITH(validate::file_inputs("x.dat", text)->length(datatype::f32),
                      has("x.dat") && has(message));
  }
}

TEST_CASE("inputs are in a case's name, and are normal beside a lossy contender", "[lossy]") {
  const auto first_name = [](const plan::run_plan& p) { return p.comparisons.at(0).contenders.at(0).name; };
  CHECK_THAT(first_name(plan_for("all_reduce --sizes 8")), !has("inputs"));
  CHECK_THAT(first_name(plan_for("all_reduce --sizes 8 --inputs normal:1e-4")),
             has("/inputs:normal:0.0001/"));
  CHECK(plan_for("all_reduce --sizes 8 --inputs exact,normal,normal:1,zeros").comparisons.size() == 3);
  CHECK_THAT(plan_for("all_reduce --sizes 8 -d i32 --inputs zeros").skipped.at(0).reason,
             has("floating-point"));
  for (const char* wrong :
       {"normal:0", "normal:x", "uniform:1", "uniform:2:1", "sparse", "sparse:2", "gauss"})
    CHECK_THROWS_AS(plan_for(concat("all_reduce --inputs ", wrong)), usage_error);

  registry::registration_list entries;
  auto sweep = enter<all_reduce<float>>(entries)
                   .algorithms(native{}, existing("q", lossy::copies).within(0.02))
                   .bytes(8);
  CHECK_THAT(first_name(plan_for("all_reduce", 2, entries)), has("/native/") && has("/inputs:normal/"));
  CHECK_THAT(plan_for("all_reduce --inputs exact", 2, entries).skipped.at(0).reason, has("lossy"));
  sweep.inputs("ramp", [](int rank, std::size_t index) { return rank + static_cast<double>(index); });
  const plan::run_plan own = plan_for("all_reduce", 2, entries);
  CHECK_THAT(first_name(own), has("/inputs:ramp/"));
  CHECK(lossy::drawn(own.comparisons[0].inputs, 2, {.rank = 1}, 5) == std::vector<double>{6, 7});
  sweep.algorithms(existing("percent", lossy::copies).within(2));
  CHECK_THROWS_WITH(plan_for("all_reduce", 2, entries), has("write 2% as 0.02"));
}
