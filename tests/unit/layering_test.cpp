#include <algorithm>

#include "support/catch.hpp"
#include "support/process.hpp"

namespace {

/// A folder includes only itself and those before it.
const std::vector<std::string> folders_in_order = support::split_words(
    "detail/util core collective topology binding memory algorithm transport detail/stats detail/system "
    "detail/registry detail/schedule detail/model detail/validate detail/plan detail/measure detail/output "
    "detail/app");

std::string folder_of(const std::filesystem::path& header) {
  const std::string first = *header.begin();
  return first == "detail" ? first + "/" + std::next(header.begin())->string() : first;
}

std::ptrdiff_t place_of(const std::string& folder) {
  return std::find(folders_in_order.begin(), folders_in_order.end(), folder) - folders_in_order.begin();
}

/// The library's headers that `header` includes, by their paths under collbench/.
std::vector<std::filesystem::path> includes_of(const std::filesystem::path& header) {
  const std::string prefix = "#include <collbench/";
  std::vector<std::filesystem::path> included;
  for (const std::string& line : collbench::detail::split(support::read_file(header), '\n')) {
    if (line.starts_with(prefix))
      included.emplace_back(line.substr(prefix.size(), line.find('>') - prefix.size()));
  }
  return included;
}

}  // namespace

TEST_CASE("includes point one way", "[layering]") {
  const std::filesystem::path root = COLLBENCH_SOURCE_DIR "/include/collbench";
  int checked = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(root)) {
    const std::filesystem::path path = file.path().lexically_relative(root);
    if (!file.is_regular_file() || !path.has_parent_path()) continue;
    const std::string from = folder_of(path);
    CAPTURE(path);
    REQUIRE(place_of(from) < std::ssize(folders_in_order));
    // All the library uses util, so that one stays in `detail` itself.
    if (from.starts_with("detail/") && from != "detail/util")
      CHECK_THAT(support::read_file(file), has("detail::" + from.substr(from.find('/') + 1)));
    for (const std::filesystem::path& included : includes_of(file)) {
      const std::string to = folder_of(included);
      CAPTURE(included);
      CHECK(place_of(to) <= place_of(from));
      // Planning needs no ranks, and output knows nothing of measuring.
      if (from == "detail/plan") CHECK(to != "detail/system");
      if (from == "detail/output") CHECK(to != "detail/measure");
      if (from == "transport" && to == from)
        CHECK(std::next(included.begin())->stem() == std::next(path.begin())->stem());
      ++checked;
    }
  }
  CHECK(checked > 100);
}
