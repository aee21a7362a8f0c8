// Which figures a set of records makes.
#pragma once

#include "report/gnuplot.hpp"
#include "report/labels.hpp"

namespace collbench::detail {

inline constexpr std::size_t most_charts = 200;

class chart_maker {
 public:
  explicit chart_maker(const std::vector<record>& records) {
    const series_group all = every_series(records);
    const std::vector<series_group> against_size =
        panels(all, [](const shown_series& s) { return concat(s.data->key.collective, "/", s.data->ranks); });
    for (const series_group& panel : against_size) {
      add_against_size(panel);
      add_distributions(panel);
    }
    for (const series_group& comparison : comparisons_in(all)) {
      for (const series_group& piece : in_pieces(comparison)) {
        add_speedups(piece);
        add_errors(piece);
      }
      add_winners(comparison);
    }
    for (const series_group& same :
         grouped_by(all, [](const shown_series& s) { return s.data->key.collective; }))
      add_scaling(same);
    for (const pair_times& pairs : pair_times_in(records)) add_pairs(pairs);
    for (const series_group& panel : against_size) add_counters(panel);
  }

  std::vector<chart> charts;
  std::size_t left_out = 0;  ///< Beyond the limit.

 private:
  using point_of = chart_point (*)(double x, const model::result&);

  static std::string legend_of(const shown_series& s) {
    return model::marked_unless(s.data->validated(), s.label);
  }

  static stats::interval time_bounds(const model::result& r) {
    return r.estimate.time.bounds.bounded() && r.estimate.time.bounds.low > 0
               ? r.estimate.time.bounds
               : stats::interval{r.time(), r.time()};
  }
  static chart_point time_point(double x, const model::result& r) {
    return {x, 1e6 * r.time(), 1e6 * time_bounds(r).low, 1e6 * time_bounds(r).high};
  }
  static chart_point busbw_point(double x, const model::result& r) {
    const double moved = r.busbw() * r.time() / 1e9;
    return {x, r.busbw() / 1e9, moved / time_bounds(r).high, moved / time_bounds(r).low};
  }

  /// Each starts with the first series, which is the baseline if there is one.
  static std::vector<series_group> in_pieces(const series_group& group) {
    const std::size_t others = group.size() - 1;
    std::vector<series_group> pieces(std::max<std::size_t>(divide_up(others, most_lines - 1), 1), {group[0]});
    for (std::size_t i = 0; i < others; ++i) pieces[i * pieces.size() / others].push_back(group[i + 1]);
    return pieces;
  }

  /// Too many lines for one figure are parted by their workloads first.
  template <std::invocable<const shown_series&> Key>
  static std::vector<series_group> panels(const series_group& all, Key key_of) {
    std::vector<series_group> found;
    for (const series_group& group : grouped_by(all, key_of)) {
      for (const series_group& part :
           group.size() <= most_lines ? std::vector<series_group>{group} : grouped_by(group, workload_text)) {
        for (series_group& piece : in_pieces(labelled(part))) found.push_back(std::move(piece));
      }
    }
    return found;
  }

  static std::string subject_of(const series_group& group) {
    const auto same = [&](const shown_series& s) { return workload_text(s) == workload_text(group[0]); };
    return std::all_of(group.begin(), group.end(), same)
               ? workload_text(group[0])
               : concat(group[0].data->key.collective, ", ", ranks_text(group[0].data->ranks));
  }

  static std::string stem_of(const series_group& group, std::string_view kind) {
    return concat(group[0].data->key.collective, "-", group[0].data->ranks, "ranks-", kind);
  }

  void add(std::string stem, const std::string& caption, line_chart c) {
    std::erase_if(c.lines, [](const chart_line& line) { return line.points.empty(); });
    if (!c.lines.empty()) draw(std::move(stem), caption, c);
  }

  template <class Chart>
    requires std::same_as<Chart, line_chart> || std::same_as<Chart, grid_chart>
  void draw(std::string stem, const std::string& caption, const Chart& c) {
    if (charts.size() == most_charts) {
      ++left_out;
      return;
    }
    stem = stem.substr(stem.size() - std::min<std::size_t>(stem.size(), 100));
    std::replace_if(
        stem.begin(), stem.end(),
        [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
    const int number = ++stems_[stem];
    charts.push_back(drawn(number == 1 ? stem : concat(stem, "-", number), caption, c));
  }

  static std::vector<chart_line> lines_of(const series_group& group, point_of point,
                                          bool only_compared = false) {
    std::vector<chart_line> lines;
    for (const shown_series& s : group) {
      chart_line& line = lines.emplace_back(chart_line{legend_of(s), lines.size()});
      for (const model::result& r : s.data->points) {
        if (r.ended == model::case_status::measured && r.bytes != 0 &&
            (!only_compared || r.estimate.against_baseline))
          line.points.push_back(point(static_cast<double>(r.bytes), r));
      }
    }
    return lines;
  }

  static std::optional<chart_line> ceiling_of(const series_group& panel) {
    const std::vector<model::result>& points = panel[0].data->points;
    chart_line line{"ceiling"};
    for (const model::result& r : points) {
      if (r.bound.rate > 0 && r.bytes != 0)
        line.points.push_back({static_cast<double>(r.bytes), r.bound.rate / 1e9, 0, 0});
    }
    return line.points.empty() ? std::nullopt : std::optional(line);
  }

  void add_against_size(const series_group& panel) {
    if (panel[0].data->ranks > 1)
      add(stem_of(panel, "busbw"), "Bus bandwidth of " + subject_of(panel),
          line_chart{x_axis::sizes, "Bus bandwidth (GB/s)", false, lines_of(panel, busbw_point),
                     ceiling_of(panel)});
    add(stem_of(panel, "time"), "Time of " + subject_of(panel),
        line_chart{x_axis::sizes, "Time (µs)", true, lines_of(panel, time_point)});
  }

  void add_speedups(const series_group& comparison) {
    const point_of speedup = [](double x, const model::result& r) {
      const stats::speedup_estimate c = r.estimate.against_baseline.value_or(stats::speedup_estimate{});
      return c.bounds.bounded() ? chart_point{x, c.speedup, c.bounds.low, c.bounds.high}
                                : chart_point{x, c.speedup, c.speedup, c.speedup};
    };
    line_chart c{x_axis::sizes, "Speed-up over the baseline (×)", true, lines_of(comparison, speedup, true),
                 chart_line{"baseline"}};
    std::set<double> sizes;
    for (const chart_line& line : c.lines) {
      for (const chart_point& p : line.points) sizes.insert(p.x);
    }
    for (const double x : sizes) c.reference->points.push_back({x, 1, 1, 1});
    if (c.lines[0].points.empty() && comparison[0].data->points[0].reason.empty())
      c.reference->label = c.lines[0].label + " (baseline)";
    add(stem_of(comparison, "speedup"), "Speed-up in " + subject_of(comparison), c);
  }

  /// Against time, at the smallest and the largest size that has errors.
  void add_errors(const series_group& comparison) {
    std::map<std::size_t, std::vector<chart_line>> by_size;
    for (std::size_t i = 0; i < comparison.size(); ++i) {
      for (const model::result& r : comparison[i].data->points) {
        if (r.ended != model::case_status::measured || !r.error_rms) continue;
        const chart_point time = time_point(0, r);
        by_size[r.bytes].push_back(
            {legend_of(comparison[i]), i, {{time.y, *r.error_rms, time.low, time.high}}});
      }
    }
    if (by_size.empty()) return;
    for (const std::size_t bytes : std::set{by_size.begin()->first, by_size.rbegin()->first})
      add(stem_of(comparison, concat("error-", bytes)),
          concat("Error against time at ", format_size(bytes), " of ", subject_of(comparison)),
          line_chart{x_axis::median_time, "Relative RMS error", true, by_size[bytes]});
  }

  void add_counters(const series_group& panel) {
    for (const std::string& name : shown_counters(panel)) {
      const double unit = name.starts_with(model::phase_prefix) ? 1e6 : 1;
      line_chart c{x_axis::sizes, model::counter_head(name), true};
      for (const shown_series& s : panel) {
        chart_line& line = c.lines.emplace_back(chart_line{legend_of(s), c.lines.size()});
        for (const model::result& r : s.data->points) {
          const auto found = r.user_counters.find(name);
          if (found == r.user_counters.end() || r.bytes == 0) continue;
          const double y = unit * found->second;
          line.points.push_back({static_cast<double>(r.bytes), y, y, y});
        }
      }
      add(stem_of(panel, "counter-" + name), concat(c.y_label, " in ", subject_of(panel)), c);
    }
  }

  void add_winners(const series_group& comparison) {
    grid_chart c{.x_label = "Message size", .value_label = "Time over the best (×)", .darkest = 5};
    std::map<std::string, std::size_t> row_of;
    for (const shown_series& s : comparison) {
      row_of[s.label] = c.rows.size();
      c.rows.push_back(legend_of(s));
    }
    for (const output::table_row& row : rows_by_size(comparison)) {
      if (!row.back().measured.estimate.against_baseline) continue;
      const std::vector<std::string> fastest = output::fastest_in(row);
      const std::set<std::string> marked(fastest.begin(),
                                         fastest.size() == row.size() ? fastest.begin() : fastest.end());
      const double best = std::min_element(row.begin(), row.end(), [](const auto& a, const auto& b) {
                            return a.measured.time() < b.measured.time();
                          })->measured.time();
      for (const output::labelled_result& r : row)
        c.cells.push_back(
            {c.columns.size(), row_of[r.label], r.measured.time() / best, marked.contains(r.label)});
      c.columns.push_back(format_size(row[0].measured.bytes));
    }
    if (!c.cells.empty())
      draw(stem_of(comparison, "winners"), "Winners, as dots, in " + subject_of(comparison), c);
  }

  /// A size is rounded to whole blocks, and so differs a little with the ranks.
  static const model::result* near_size(const series& s, std::size_t bytes) {
    for (const model::result& r : s.points) {
      if (r.ended == model::case_status::measured &&
          20 * (std::max(r.bytes, bytes) - std::min(r.bytes, bytes)) <= bytes)
        return &r;
    }
    return nullptr;
  }

  /// The time at the smallest size that all have, and the bandwidth at the largest.
  void add_scaling(const series_group& same_collective) {
    const auto line_key = [](const shown_series& s) {
      std::vector<std::string> facets = facets_of(s);
      std::erase_if(facets, [](const std::string& facet) {
        return facet == "4world" || facet.starts_with("4groups:");
      });
      return concat(s.data->key.subject(), "/", join({facets.begin() + 1, facets.end()}));
    };
    std::vector<series_group> lines = grouped_by(same_collective, line_key);
    std::erase_if(lines, [](const series_group& line) {
      return std::all_of(line.begin(), line.end(),
                         [&](const shown_series& s) { return s.data->ranks == line[0].data->ranks; });
    });
    series_group firsts;
    std::size_t smallest = 0;
    std::size_t largest = SIZE_MAX;
    for (series_group& line : lines) {
      firsts.push_back({line[0].from, line[0].data});
      std::sort(line.begin(), line.end(),
                [](const shown_series& a, const shown_series& b) { return a.data->ranks < b.data->ranks; });
      for (const shown_series& s : line) {
        smallest = std::max(smallest, s.data->points.front().bytes);
        largest = std::min(largest, s.data->points.back().bytes);
      }
    }
    firsts = labelled(firsts);
    for (std::size_t first = 0; first < lines.size(); first += most_lines) {
      const std::string& collective = firsts[0].data->key.collective;
      const auto add_at = [&](std::size_t bytes, const char* stem, line_chart c, point_of point) {
        for (std::size_t i = first; i < std::min(first + most_lines, lines.size()); ++i)
          c.lines.push_back(scaling_line(firsts[i].label, i, lines[i], bytes, point));
        add(collective + stem, concat("Scaling of ", collective, " with the ranks"), std::move(c));
      };
      add_at(
          smallest, "-scaling-time",
          {x_axis::ranks, concat("Time", smallest == 0 ? "" : " at " + format_size(smallest), " (µs)"), true},
          time_point);
      if (largest != 0)
        add_at(largest, "-scaling-busbw",
               {x_axis::ranks, concat("Bus bandwidth at ", format_size(largest), " (GB/s)")}, busbw_point);
    }
  }

  static chart_line scaling_line(const std::string& label, std::size_t style, const series_group& by_ranks,
                                 std::size_t bytes, point_of point) {
    chart_line line{label, style};
    for (const shown_series& s : by_ranks) {
      if (!s.data->validated()) line.label = model::marked_unless(false, label);
      if (const model::result* r = near_size(*s.data, bytes); r != nullptr && s.data->ranks > 0)
        line.points.push_back(point(s.data->ranks, *r));
    }
    return line;
  }

  /// Of the raw samples, or else of the launches, at the smallest and the largest size.
  void add_distributions(const series_group& panel) {
    const std::vector<model::result>& sizes = panel[0].data->points;
    for (const std::size_t bytes : std::set{sizes.front().bytes, sizes.back().bytes}) {
      const bool of_samples = std::any_of(
          panel.begin(), panel.end(), [&](const shown_series& s) { return s.data->samples.contains(bytes); });
      line_chart c{x_axis::time, concat(of_samples ? "Samples" : "Launches", " within that time (%)")};
      for (const shown_series& s : panel) {
        const model::result* r = near_size(*s.data, bytes);
        const auto raw = s.data->samples.find(bytes);
        c.lines.push_back(distribution_line(legend_of(s), c.lines.size(),
                                            raw != s.data->samples.end()  ? raw->second
                                            : r != nullptr && !of_samples ? r->launch_times
                                                                          : std::vector<double>{}));
      }
      add(stem_of(panel, concat("distribution-", bytes)),
          concat("Distribution at ", format_size(bytes), " of ", subject_of(panel)), c);
    }
  }

  /// Up to the 99th percentile, beyond which one interrupt would take most of the axis.
  static chart_line distribution_line(const std::string& label, std::size_t style,
                                      const std::vector<double>& times) {
    chart_line line{label, style};
    const std::vector<double> ascending = stats::sorted(times);
    for (std::size_t percent = 1; percent < 100 && !times.empty(); ++percent) {
      const auto y = static_cast<double>(percent);
      line.points.push_back({std::max(1e6 * stats::percentile(ascending, percent), 1e-3), y, y, y});
    }
    return line;
  }

  void add_pairs(const pair_times& pairs) {
    std::map<int, std::size_t> place_of;
    for (const model::result* round : pairs.rounds) {
      for (const model::group_time& pair : round->by_group)
        place_of.insert({{pair.ranks[0], 0}, {pair.ranks[1], 0}});
    }
    grid_chart c{.x_label = "Rank",
                 .value_label = model::marked_unless(pairs.rounds[0]->validated, "Time (µs)")};
    for (auto& [rank, place] : place_of) {
      place = c.rows.size();
      c.rows.push_back(concat(rank));
    }
    c.columns = c.rows;
    for (const model::result* round : pairs.rounds) {
      for (const model::group_time& pair : round->by_group) {
        c.cells.push_back({place_of[pair.ranks[0]], place_of[pair.ranks[1]], 1e6 * pair.time});
        c.cells.push_back({place_of[pair.ranks[1]], place_of[pair.ranks[0]], 1e6 * pair.time});
      }
    }
    draw(concat("pairs-", pairs.rounds[0]->bytes), "Every pair in " + pairs.title, c);
  }

  std::map<std::string, int> stems_;
};

}  // namespace collbench::detail
