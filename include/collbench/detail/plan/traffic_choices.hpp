// From --traffic to the patterns of uneven blocks.
#pragma once

#include <collbench/core/traffic.hpp>
#include <collbench/detail/plan/traffic_matrix.hpp>
#include <collbench/detail/plan/values.hpp>
#include <collbench/detail/util/text_file.hpp>
#include <memory>

namespace collbench::detail::plan {

inline constexpr std::string_view pattern_names =
    "the patterns are uniform, skewed, distance, grid and torus";

/// `form` is "2x4", or "3d" for sides that suit any number of ranks.
inline traffic_choice parse_sides(traffic_choice::kind pattern, const std::string& form) {
  traffic_choice choice{.pattern = pattern};
  try {
    if (form.ends_with('d') || form.ends_with('D')) {
      choice.parameter = static_cast<double>(parse_whole(form.substr(0, form.size() - 1), 1, 32));
    } else {
      for (const std::string& side : split(form, form.find('X') == std::string::npos ? 'x' : 'X'))
        choice.sides.push_back(parse_int(side, 1));
    }
  } catch (const usage_error& e) {
    throw usage_error(concat(e.what(), "; write a grid or a torus as grid:2x4 or torus:3d"));
  }
  return choice;
}

inline traffic_choice parse_traffic(const std::string& text) {
  using enum traffic_choice::kind;
  if (same_name(text, "uniform")) return {};
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() <= 2 && (same_name(parts[0], "grid") || same_name(parts[0], "torus")))
    return parse_sides(same_name(parts[0], "grid") ? grid : torus, parts.size() == 1 ? "2d" : parts[1]);
  const bool is_skewed = same_name(parts[0], "skewed");
  if (parts.size() > 2 || (!is_skewed && !same_name(parts[0], "distance")))
    return {.pattern = file, .path = text.starts_with("file:") ? text.substr(5) : text};
  const double parameter = parts.size() == 1 ? 1 : parse_amount(parts[1], '\0', "a number from 0 up");
  if (!is_skewed && parameter > 1) throw usage_error("the spread of distance lies between 0 and 1");
  return {.pattern = is_skewed ? skewed : distance, .parameter = parameter};
}

inline std::string name_of(const traffic_choice& choice) {
  using enum traffic_choice::kind;
  if (choice.pattern == file) return "file:" + split(choice.path, '/').back();
  if (choice.pattern == uniform) return "uniform";
  if (choice.pattern == own) return choice.source->name;
  if (choice.pattern == grid || choice.pattern == torus) {
    std::string sides;
    for (const int side : choice.sides) sides += concat(sides.empty() ? "" : "x", side);
    return concat(choice.pattern == grid ? "grid:" : "torus:",
                  sides.empty() ? parameter_text(choice.parameter) + "d" : sides);
  }
  return concat(choice.pattern == skewed ? "skewed" : "distance",
                choice.parameter == 1 ? "" : ":" + parameter_text(choice.parameter));
}

/// A case's name has only the last part of a file's path.
inline void add_traffic(std::vector<traffic_choice>& choices, const traffic_choice& choice) {
  for (const traffic_choice& earlier : choices) {
    if (name_of(earlier) != name_of(choice)) continue;
    if (earlier.source != choice.source)
      throw usage_error("two patterns of traffic are called " + name_of(choice));
    if (earlier.path == choice.path) return;
    throw usage_error(concat(earlier.path, " and ", choice.path, " would both be called ", name_of(choice),
                             "; rename one"));
  }
  choices.push_back(choice);
}

inline std::string read_traffic_file(const std::string& path) {
  try {
    return read_text_file(path, 256_MiB);
  } catch (const usage_error& e) {
    throw usage_error(concat("--traffic: ", e.what(), "; ", pattern_names));
  }
}

inline bool is_grid(const traffic_choice& choice) {
  return choice.pattern == traffic_choice::kind::grid || choice.pattern == traffic_choice::kind::torus;
}

/// Whether it is for one number of ranks.
inline bool fixes_ranks(const traffic_choice& choice) {
  return choice.pattern == traffic_choice::kind::file || !choice.sides.empty();
}

/// Those that --traffic names, or else the sweep's own, or else the `usual` ones. A grid says nothing about
/// one block for each rank, so it is left out there.
inline std::vector<traffic_choice> traffic_for(const registry::registration& entry,
                                               const selection_options& asked,
                                               std::initializer_list<const char*> usual) {
  std::vector<traffic_choice> own;
  for (const registry::traffic_source& source : entry.traffic) {
    const traffic_choice choice =
        source.weight ? traffic_choice{.pattern = traffic_choice::kind::own, .source = &source}
                      : parse_traffic(source.name);
    if (choice.pattern == traffic_choice::kind::file)
      throw usage_error(concat(".traffic(\"", source.name, "\") names no pattern; ", pattern_names,
                               ", and a file goes to --traffic"));
    add_traffic(own, choice);
  }
  std::vector<traffic_choice> chosen = asked.traffic.empty() ? own : asked.traffic;
  if (chosen.empty()) {
    for (const char* name : usual) chosen.push_back(parse_traffic(name));
  }
  if (entry.collective.division == block_for::rank) std::erase_if(chosen, is_grid);
  return chosen;
}

/// Where none are given, they are nearly equal, and the longest comes first.
inline std::vector<int> sides_for(const traffic_choice& choice, int ranks) {
  if (!choice.sides.empty()) {
    double product = 1;
    for (const int side : choice.sides) product *= side;
    if (product != ranks)
      throw usage_error(concat("the traffic ", name_of(choice), " does not fit a group of ", ranks));
    return choice.sides;
  }
  std::vector<int> sides;
  for (auto left = static_cast<int>(choice.parameter); left != 0; --left) {
    int side = 1;
    while (ranks % side != 0 || std::pow(side, left) < ranks) ++side;
    sides.push_back(side);
    ranks /= side;
  }
  std::sort(sides.rbegin(), sides.rend());
  return sides;
}

inline std::vector<double> weights_of(const registry::traffic_source& source, int ranks) {
  std::vector<double> weights;
  for (int from = 0; from < ranks; ++from) {
    for (int to = 0; to < ranks; ++to) {
      const double weight = weights.emplace_back(source.weight(from, to, ranks));
      if (weight < 0 || !std::isfinite(weight))
        throw usage_error(concat("the traffic ", source.name, " needs a weight from 0 up, from rank ", from,
                                 " to rank ", to));
    }
  }
  return weights;
}

inline traffic uneven_traffic(const traffic_choice& choice, int ranks, bool scales_file) {
  using enum traffic_choice::kind;
  const std::string name = name_of(choice);
  if (choice.pattern == skewed) return traffic::skewed(name, ranks, choice.parameter);
  if (choice.pattern == distance) return traffic::by_distance(name, ranks, choice.parameter);
  if (is_grid(choice)) return traffic::on_grid(name, sides_for(choice, ranks), choice.pattern == torus);
  if (choice.pattern == own)
    return traffic::from_matrix(name, ranks, weights_of(*choice.source, ranks), true);
  return traffic::from_matrix(name, ranks, traffic_matrix(choice.path, choice.text).for_ranks(ranks),
                              scales_file);
}

/// Null for equal blocks.
inline std::shared_ptr<const traffic> make_traffic(const traffic_choice& choice, int ranks, bool scales_file,
                                                   block_for division = block_for::pair) {
  if (choice.pattern == traffic_choice::kind::uniform) return nullptr;
  traffic all = uneven_traffic(choice, ranks, scales_file);
  return std::make_shared<traffic>(division == block_for::rank        ? std::move(all).first_row()
                                   : division == block_for::neighbour ? std::move(all).among_neighbours()
                                                                      : std::move(all));
}

}  // namespace collbench::detail::plan
