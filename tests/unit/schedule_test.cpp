// What is said of MSCCL schedules, and what a right one asks of a transport.
#include <collbench/algorithm/ring.hpp>
#include <collbench/detail/schedule/algorithm.hpp>
#include <collbench/detail/schedule/check.hpp>
#include <collbench/detail/util/environment.hpp>

#include "schedule/costs.hpp"
#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/schedules.hpp"

namespace {
namespace of_schedules {

namespace cb = collbench;
namespace msccl = support::msccl;
using cb::detail::concat;
using cb::detail::schedule::check_schedule;

std::string said_of(const std::string& text) {
  try {
    return concat("right in ", check_schedule("f.xml", text).forms.size());
  } catch (const cb::detail::wrong_schedule& e) {
    return e.what();
  } catch (const cb::usage_error& e) {
    return concat("refused ", e.what());
  }
}

std::string with_first_as(std::string text, const std::string& old, const std::string& by) {
  return text.replace(text.find(old), old.size(), by);
}

cb::detail::schedule::scheduled_algorithm algorithm_of(const std::string& text) {
  return {"f.xml",
          std::make_shared<const cb::detail::schedule::checked_schedule>(check_schedule("f.xml", text))};
}

/// Notes what it is asked to do, and does nothing.
struct noting_transport {
  static constexpr std::string_view name = "noting";
  static inline std::string notes;

  struct memory {
    static void copy(void* /*to*/, const void* /*from*/, std::size_t bytes) {
      notes += concat("copy ", bytes, "\n");
    }
    template <class T, class Op>
    static void reduce(cb::datatype /*type*/, cb::reduction /*op*/, void* /*out*/, const void* /*a*/,
                       const void* /*b*/, std::size_t count) {
      notes += concat("reduce ", count, "\n");
    }
  };

  explicit noting_transport(const cb::group& /*ranks*/) {}
  [[maybe_unused]] static void wait() {}
  static void exchange(std::span<const cb::transfer> step) {
    for (const cb::transfer& t : step) notes += concat(t.sends ? "to " : "from ", t.peer, " ", t.bytes, " ");
    notes += "\n";
  }
};

struct second_of_five final : cb::group {
  [[nodiscard]] int rank() const override { return 1; }
  [[nodiscard]] int size() const override { return 5; }
  [[nodiscard]] cb::location where(int /*rank*/) const override { return {}; }
  void barrier() const override {}
  void barrier_while(void (* /*progress*/)(void*), void* /*context*/) const override {}
  void broadcast_bytes(std::span<std::byte> /*bytes*/, int /*root*/) const override {}
  void all_gather_bytes(std::span<const std::byte> /*mine*/, std::span<std::byte> /*all*/) const override {}
  [[nodiscard]] int fortran_handle() const override { return 0; }
};

template <cb::collective C>
void check_same_as_library(const msccl::schedule& ring) {
  const second_of_five ranks;
  noting_transport link(ranks);
  cb::comm<noting_transport> c(link, ranks, cb::reduction::sum);
  const cb::shape s{.count = 10, .ranks = 5, .place = ring.in_place ? cb::placement::in : cb::placement::out};
  const cb::layout at = C::buffers(s, 1);
  std::array<float, 300> data{};
  const cb::call<C> a{.in = {&data.at(at.in_at), at.in, s.type},
                      .out = {&data.at(ring.in_place ? at.out_at : 100), at.out, s.type},
                      .scratch = {&data.at(200), 20, s.type},
                      .count = s.count,
                      .in_place = ring.in_place};
  noting_transport::notes.clear();
  cb::ring{}(c, a);
  const std::string of_library = std::exchange(noting_transport::notes, "");
  const auto scheduled = algorithm_of(ring.xml());
  auto state = scheduled.prepare(c, s);
  scheduled(c, a, state);
  CHECK_THAT(of_library, has("to 2 ") && has("from 0 "));
  CHECK(noting_transport::notes == of_library);
}

}  // namespace of_schedules
}  // namespace

TEST_CASE("a ring as a schedule makes the same exchanges, reductions and copies as the library's",
          "[schedule]") {
  using namespace of_schedules;
  for (const bool in_place : {false, true}) {
    check_same_as_library<cb::all_reduce<>>(msccl::ring_all_reduce(5, in_place));
    check_same_as_library<cb::all_reduce<>>(msccl::two_block_all_reduce(5, in_place));
    check_same_as_library<cb::all_gather<>>(msccl::ring_all_gather(5, in_place));
    check_same_as_library<cb::reduce_scatter<>>(msccl::ring_reduce_scatter(5, in_place));
  }
}

TEST_CASE("a wrong schedule's fault is named", "[schedule]") {
  using namespace of_schedules;
  msccl::schedule s = msccl::ring_all_reduce(3, true);
  std::vector<msccl::step>& steps = s.ranks[1][0].steps;
  steps[2].type = "rcs";
  CHECK(said_of(s.xml()) ==
        "f.xml is wrong: in place, output chunk 1 of rank 0 lacks input chunk 1 of rank 1");
  steps[2].type = "rrcs";
  steps[4].type = "rrc";
  CHECK_THAT(said_of(s.xml()), has("output chunk 2 of rank 1 has input chunk 2 of rank 1 more than once"));

  s = msccl::ring_all_reduce(2, false);
  for (auto& blocks : s.ranks) std::swap(blocks[0].steps[0], blocks[0].steps[1]);
  CHECK(said_of(s.xml()) ==
        "f.xml is wrong: deadlock in this cycle:\n"
        "  rank 0 block 0 step 0 (rrcs, line 4) receives from rank 1 block 0 step 0 (rrcs, line 11)\n"
        "  rank 1 block 0 step 0 (rrcs, line 11) receives from rank 0 block 0 step 0 (rrcs, line 4)");

  s = msccl::all_pairs_all_reduce(2, true);
  s.ranks[0][0].steps[1].awaited_block = -1;
  CHECK_THAT(said_of(s.xml()),
             has("race: rank 0 block 0 step 1 (re, line 5) and rank 0 block 1 step 1 (r, line 9) "
                 "both use scratch chunk 1"));

  s = msccl::ring_all_gather(2, false);
  s.ranks[0][0].steps.push_back({"cpy", "o", 1, "i", 0});
  CHECK_THAT(said_of(s.xml()), has("input chunk 0 of rank 0 is overwritten"));
}

TEST_CASE("a schedule must be right in each placement that it claims", "[schedule]") {
  using namespace of_schedules;
  msccl::schedule s = msccl::ring_all_reduce(2, true);
  CHECK(said_of(s.xml("outofplace='1'")) == "right in 2");
  s.ranks[1][0].steps[2].target = "i";
  CHECK(said_of(s.xml()) == "right in 1");
  CHECK_THAT(said_of(s.xml("outofplace='1'")), has("out of place, output chunk 0 of rank 1 lacks"));
}

TEST_CASE("two blocks may write the same data, and a sum doubled 64 times is not right again", "[schedule]") {
  using namespace of_schedules;
  msccl::schedule s = msccl::ring_all_gather(2, false);
  s.ranks[0].push_back({-1, -1, {{"cpy", "i", 0, "o", 0}}});
  CHECK(said_of(s.xml()) == "right in 1");

  s = msccl::ring_all_reduce(2, true);
  s.scratch = 1;
  std::vector<msccl::step>& steps = s.ranks[0][0].steps;
  steps.push_back({"cpy", "o", 0, "s", 0});
  steps.insert(steps.end(), 64, {"re", "s", 0, "s", 0});
  steps.push_back({"re", "s", 0, "o", 0});
  CHECK_THAT(said_of(s.xml()), has("of ranks 0-1 more than once"));
}

TEST_CASE("a file that is no schedule gets its line and the cause", "[schedule]") {
  using namespace of_schedules;
  const std::string text = msccl::ring_all_reduce(2, true).xml();
  const auto changed = [&](const char* old, const char* by) { return said_of(with_first_as(text, old, by)); };
  CHECK(said_of("\xEF\xBB\xBF<!-- a -->\r\n" + with_first_as(text, "<tb ", "<copy/><tb new='1'\u00A0")) ==
        "right in 1");
  CHECK_THAT(said_of(text.substr(0, 200)), has("refused f.xml: line 4: the XML is malformed"));
  CHECK_THAT(said_of(text + text), has("line 17: this is a second <algo>"));
  CHECK_THAT(changed("'rrcs'", "'ra'"), has("line 5: type is 'ra', and must be one of nop, s, r,"));
  CHECK_THAT(changed("allreduce", "custom"), has("line 1: coll is 'custom'"));
  CHECK_THAT(changed("cnt='1'", "cnt='1.5'"), has("line 4: cnt is '1.5'"));
  CHECK_THAT(changed(" hasdep='0'", ""), has("line 4: <step> lacks the attribute hasdep"));
  CHECK_THAT(changed("ngpus='2'", "ngpus='3'"), has("there are 2 <gpu>"));
  CHECK_THAT(changed("send='1'", "send='0'"), has("line 3: a block's peer must be another rank"));
  CHECK_THAT(changed("s_chunks='0'", "s_chunks='16777216'"), has("more than the limit"));
}

TEST_CASE("a case that a schedule does not serve gets the reason", "[schedule]") {
  using namespace of_schedules;
  const auto chain = algorithm_of(msccl::chain_broadcast(4, false).xml("minBytes='24' maxBytes='48'"));
  CHECK(chain.supports({.count = 6, .ranks = 4, .root = 1}).empty());
  CHECK(chain.supports({.count = 12, .ranks = 4, .root = 1}).empty());
  CHECK_THAT(chain.supports({.count = 6, .ranks = 3, .root = 1}), has("for 4 ranks"));
  CHECK_THAT(chain.supports({.count = 6, .ranks = 4}), has("for root 1"));
  CHECK_THAT(chain.supports({.count = 6, .ranks = 4, .root = 1, .place = cb::placement::in}),
             has("--placement out"));
  CHECK_THAT(chain.supports({.count = 3, .ranks = 4, .root = 1}), has("minBytes is 24 B"));
  CHECK_THAT(chain.supports({.count = 15, .ranks = 4, .root = 1}), has("maxBytes is 48 B"));
  CHECK_THAT(chain.supports({.count = 7, .ranks = 4, .root = 1}), has("multiple of 3 elements"));
}

TEST_CASE("a schedule's costs are those of theory, and never below the bounds", "[schedule]") {
  using namespace of_schedules;
  using namespace collbench::detail::schedule;
  const auto cost = [](const msccl::schedule& s) {
    const checked_schedule it = check_schedule("", s.xml());
    const costs has = costs_of(it, it.forms[0]);
    return std::pair(has, lower_bounds(it, has.peers));
  };
  const auto [ring, bound] = cost(msccl::ring_all_reduce(8, true));
  CHECK((ring.rounds == 14 && ring.messages == 112 && ring.sent == 14 && ring.most_sent == 1.75));
  CHECK((bound.rounds == 3 && bound.messages == 14 && bound.sent == 14 && bound.most_sent == 1.75));
  // Three chunks follow one another down four links.
  CHECK(cost(msccl::chain_broadcast(5, true)).first.rounds == 6);
  for (const auto family : msccl::families) {
    const auto [has, least] = cost(family(4, false));
    CHECK((has.rounds >= least.rounds && has.messages >= least.messages));
    CHECK((has.sent == Approx(least.sent) && has.most_sent >= least.most_sent));
  }
}

TEST_CASE("of the public schedules, only one deadlocks", "[schedule][needs_data]") {
  const std::string data = collbench::detail::environment("COLLBENCH_TEST_DATA").value_or("");
  SKIP_UNLESS(!data.empty(), "COLLBENCH_TEST_DATA names no folder of schedules");
  int right = 0;
  for (const auto& file : std::filesystem::directory_iterator(data + "/msccl")) {
    const std::string said = of_schedules::said_of(support::read_file(file));
    CHECK_THAT(said,
               has(file.path().stem() == "ag16_teccl_nvswitch" ? "deadlock in this cycle" : "right in"));
    right += said.starts_with("right") ? 1 : 0;
  }
  CHECK(right >= 10);
}
