// Views as ranges, and spans as messages.
#include <collbench/algorithm/comm.hpp>
#include <numeric>

#include "support/catch.hpp"

using namespace collbench;

static_assert(std::ranges::contiguous_range<view<const float>> && !std::ranges::range<view<any_type>>);

TEST_CASE("a view is a range on the host, and refuses to be one on a GPU", "[view_range]") {
  std::array<int, 4> numbers{};
  const view<int> host(numbers.data(), numbers.size(), datatype::i32);
  std::iota(host.begin(), host.end(), 1);
  for (int& number : host.after(2)) number *= 10;
  CHECK(numbers == std::array{1, 2, 30, 40});
  CHECK(host.chunk(1, 2)[1] == 40);
  CHECK(std::span<int>(host.first(3)).back() == 30);

  const view<const int> device = view<int>(numbers.data(), numbers.size(), datatype::i32, true).chunk(0, 2);
  CHECK_THROWS_WITH(device.begin(), has("GPU memory"));
  CHECK_THROWS_WITH(device[0], has("GPU memory"));
}

TEST_CASE("a span of any plain type is a message", "[view_range]") {
  struct entry {
    int index;
    float value;
  };
  std::array<entry, 3> entries{};
  const transfer sent = to(1, std::span<const entry>(entries));
  CHECK((sent.sends && sent.data == entries.data() && sent.bytes == sizeof(entries)));
  const transfer received = from(2, std::span(entries).first<1>());
  CHECK((!received.sends && received.peer == 2 && received.bytes == sizeof(entry)));
}
