#include <map>

#include "support/catch.hpp"
#include "support/process.hpp"

using collbench::detail::contains;
using support::split_words;

TEST_CASE("includes point one way") {
  const std::map<std::string, std::string> may_include{
      {"core", ""},
      {"stats", ""},
      {"collective", "core"},
      {"topology", "core"},
      {"binding", "core"},
      {"memory", "core"},
      {"algorithm", "core collective"},
      {"transport", "core collective memory"},
      {"fixture", "core collective topology binding memory algorithm"},
      {"platform", "core"},
      {"results", "core stats"},
      {"runner", "core collective topology binding memory fixture stats platform results study"},
      {"study", "core stats platform results"},
      {"report", "core stats collective results study"},
      {"commands", "core stats platform results runner inspect study report"},
      {"inspect", "core binding fixture platform results runner"}};
  const std::filesystem::path root = COLLBENCH_SOURCE_DIR "/include/collbench";
  const std::string prefix = "#include <collbench/";
  int checked = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(root)) {
    const std::filesystem::path path = file.path().lexically_relative(root);
    if (!file.is_regular_file() || !path.has_parent_path()) continue;
    const std::string layer = *path.begin();
    for (const std::string& line : collbench::detail::split(support::read_file(file), '\n')) {
      CAPTURE(path, line);
      if (layer != "runner") CHECK_FALSE(line.starts_with("#include <range/v3"));
      if (!line.starts_with(prefix)) continue;
      const std::filesystem::path included = line.substr(prefix.size());
      const std::string target = *included.begin();
      CHECK((target == layer || contains(split_words(may_include.at(layer)), target)));
      if (layer == "transport" && target == layer)
        CHECK(std::next(included.begin())->stem() == std::next(path.begin())->stem());
      ++checked;
    }
  }
  CHECK(checked > 100);
}
