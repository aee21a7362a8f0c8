// Two kinds of chart as data and a gnuplot script, at the width of a paper's column.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <collbench/detail/util/units.hpp>
#include <optional>
#include <set>
#include <utility>

#include "report/escapes.hpp"

namespace collbench::detail {

/// STEM.gp draws STEM.pdf and STEM.svg from STEM.dat.
struct chart {
  std::string stem;
  std::string caption;
  double inches_high = 0;
  std::string data{};
  std::string commands{};  ///< They name the data file `data`.

  [[nodiscard]] std::string script() const {
    return fmt::format(R"(# Run gnuplot on this file, in its folder.
reset
set encoding utf8
data = '{0}.dat'
width = 3.33; height = {1:.2f}  # inches
do for [svg = 0:1] {{
if (!svg) {{ set terminal pdfcairo noenhanced size width,height font 'Helvetica,7' fontscale 0.75 }}
if (svg) {{ set terminal svg noenhanced dynamic size 144*width,144*height font 'Helvetica,14' linewidth 1.2 background 'white' }}
set output '{0}.'.(svg ? 'svg' : 'pdf')
unset label
dot = svg ? 0.7 : 0.38
{2}unset output
}}
)",
                       stem, inches_high, commands);
  }
};

inline constexpr std::size_t most_lines = 12;

struct chart_point {
  double x;
  double y;
  double low;
  double high;
};

struct chart_line {
  std::string label;
  std::size_t style = 0;
  std::vector<chart_point> points{};
};

/// Along `time` runs a distribution. Along `median_time`, each line is one point whose interval is that of x.
enum class x_axis : std::uint8_t { sizes, ranks, time, median_time };

struct line_chart {
  x_axis x = x_axis::sizes;
  std::string y_label;
  bool y_is_logarithmic = false;  ///< Where its values span more than a factor of ten.
  std::vector<chart_line> lines{};
  std::optional<chart_line> reference{};  ///< The ceiling, or the baseline.
};

inline constexpr double inches_a_character = 0.054;

/// In characters of average width, which is what gnuplot takes each for.
inline double label_width(std::string_view label) {
  return 0.95 * static_cast<double>(label.size()) +
         0.4 * static_cast<double>(std::count_if(label.begin(), label.end(),
                                                 [](unsigned char c) { return std::isupper(c) != 0; }));
}

/// 1, 2 or 5 times a power of ten, of which `range` has five at most.
inline double round_step(double range) {
  const double power = std::pow(10.0, std::floor(std::log10(range / 5)));
  const double wanted = range / 5 / power;
  return power * (wanted > 5 ? 10 : wanted > 2 ? 5 : 2);
}

/// Long labels lose their middle, which is the least likely part to tell them apart.
inline std::string label_within(std::string label, std::size_t most) {
  if (label.size() <= most) return label;
  const auto boundary = [&](std::size_t at) {
    while (at != 0 && (label[at] & 0xC0) == 0x80) --at;
    return at;
  };
  return concat(label.substr(0, boundary(most / 3)), "..",
                label.substr(boundary(label.size() - (most - most / 3 - 2))));
}

/// Six at most, evenly picked from `values`.
inline std::vector<double> thinned(const std::vector<double>& values) {
  std::vector<double> kept;
  for (std::size_t i = 0; i < values.size(); i += (values.size() + 5) / 6) kept.push_back(values[i]);
  return kept;
}

/// Powers of two among which are 1 KiB and 1 MiB; in a narrow range, the sizes themselves.
inline std::vector<double> size_ticks(const std::set<double>& sizes) {
  std::vector<double> ticks;
  for (const int step : {1, 2, 5, 10}) {
    ticks.clear();
    for (int power = 0; power <= 50; power += step) {
      if (const double size = std::exp2(power);
          size >= *sizes.begin() * 0.99 && size <= *sizes.rbegin() * 1.01)
        ticks.push_back(size);
    }
    if (ticks.size() <= 7) break;
  }
  return ticks.size() > 1    ? ticks
         : sizes.size() == 1 ? std::vector{*sizes.begin()}
                             : std::vector{*sizes.begin(), *sizes.rbegin()};
}

inline std::string x_axis_commands(x_axis kind, const std::set<double>& xs) {
  if (kind == x_axis::median_time) {
    const double most = *xs.rbegin();
    return concat(
        "set xlabel 'Time (µs)'\nset format x '%g'\n",
        most > 20 * *xs.begin()
            ? fmt::format("set logscale x\nset xrange [{:g}:{:g}]\n", *xs.begin() / 2, 2 * most)
            : fmt::format("set xtics {:g}\nset xrange [0:{:g}]\n", round_step(1.1 * most), 1.1 * most));
  }
  if (kind == x_axis::time) {
    const double step = round_step(std::max(*xs.rbegin() - *xs.begin(), *xs.begin() / 100));
    return concat("set xlabel 'Time (µs)'\nset format x '%g'\n",
                  *xs.rbegin() > 10 * *xs.begin()
                      ? "set logscale x\n"
                      : fmt::format("set xtics {:g}\nset xrange [{:g}:{:g}]\n", step, *xs.begin() - step / 4,
                                    *xs.rbegin() + step / 4));
  }
  std::vector<std::string> ticks;
  for (const double x : kind == x_axis::sizes ? size_ticks(xs) : thinned({xs.begin(), xs.end()}))
    ticks.push_back(fmt::format(
        "'{}' {:.1f}",
        kind == x_axis::sizes ? format_size(static_cast<std::size_t>(x)) : fmt::format("{:.0f}", x), x));
  const double margin = std::max(std::pow(*xs.rbegin() / *xs.begin(), 0.03), 1.02);
  return fmt::format("set xlabel '{}'\nset logscale x 2\nset xrange [{:g}:{:g}]\nset xtics ({})\n",
                     kind == x_axis::sizes ? "Message size" : "Ranks", *xs.begin() / margin,
                     *xs.rbegin() * margin, join(ticks));
}

/// Okabe and Ito's, without their yellow.
inline constexpr std::array line_colours{"0072B2", "D55E00", "009E73", "000000",
                                         "CC79A7", "E69F00", "56B4E9"};

/// No two lines share a marker, and neighbours differ in dashes.
inline std::string line_style(std::size_t style, std::size_t points, bool marked) {
  static constexpr std::array<int, most_lines> markers{7, 4, 9, 2, 13, 10, 6, 5, 8, 1, 12, 11};
  static constexpr std::array dashes{"1", "(6,3)", "(2,2)", "(8,2,2,2)"};
  return fmt::format("linecolor '#{}' dashtype {} linewidth 1.2 pointtype {} pointsize dot pointinterval {}",
                     line_colours[style % line_colours.size()], dashes[style % dashes.size()],
                     markers[style % most_lines], marked ? (points + 29) / 30 : (points + 5) / 6);
}

inline std::string y_axis_commands(const line_chart& c) {
  double least = INFINITY;
  double most = 0;
  for (const chart_line& line : c.lines) {
    for (const chart_point& p : line.points) {
      least = std::min(least, p.y);
      most = std::max(most, p.y);
    }
  }
  // A ceiling that varies may leave the picture, and one that is far away must not flatten the lines.
  const double highest_line = most;
  if (c.reference) {
    const double lowest =
        std::min_element(c.reference->points.begin(), c.reference->points.end(),
                         [](const chart_point& a, const chart_point& b) { return a.y < b.y; })
            ->y;
    least = std::min(least, lowest);
    most = std::max(most, lowest);
  }
  const bool of_errors = c.x == x_axis::median_time;
  const bool logarithmic =
      least > 0 && (of_errors || (c.y_is_logarithmic && most > 10 * least) || most > 5 * highest_line);
  // Errors span many decades, over which a fixed margin would leave a marker on the border.
  const double margin = logarithmic && of_errors ? std::max(std::pow(most / least, 0.07), 1.5) : 1.5;
  std::vector<std::string> ticks;
  for (int decade = 0; logarithmic && most < 100 * least && decade < 4; ++decade) {
    for (const int digit : {1, 2, 5})
      ticks.push_back(
          fmt::format("{:g}", digit * std::pow(10.0, std::floor(std::log10(least / 1.5)) + decade)));
  }
  // Beside wide numbers, gnuplot would put a ylabel off the page and then leave it out.
  return (ticks.empty() ? "" : concat("set ytics (", join(ticks), ")\n")) +
         fmt::format(
             "set label {} at screen 0.025, graph 0.5 center rotate by 90\n"
             "set format y '{}'\n{}set yrange [{:g}:{:g}]\n",
             gnuplot_text(c.y_label), logarithmic && of_errors ? "%.0e" : "%g",
             logarithmic ? "set logscale y\n" : "", logarithmic ? least / margin : std::min(1.1 * least, 0.0),
             c.x == x_axis::time ? 100
             : most == 0         ? 1
                                 : most * (logarithmic ? margin : 1.1));
}

/// Lines that fit the figure's width.
inline std::vector<std::string> wrapped(const std::string& label) {
  std::vector<std::string> lines;
  for (const std::string& word : split(label_within(label, 150), ' ')) {
    const bool fits = !lines.empty() && label_width(lines.back()) + label_width(word) < 49;
    fits ? lines.back() += " " + word : lines.emplace_back(label_within(word, 44));
  }
  return lines;
}

/// Under the plot, in as many columns as fit. Returns its height in inches.
inline double add_key(const std::vector<std::string>& entries, bool wraps, std::string& commands) {
  double widest = 0;
  double longest = 0;
  for (const std::string& entry : entries) {
    widest = std::max(widest, label_width(entry));
    longest = std::max(longest, static_cast<double>(entry.size()));
  }
  const auto columns = std::clamp<std::size_t>(
      static_cast<std::size_t>(3.2 / (0.42 + inches_a_character * widest)), 1, wraps ? 1 : 4);
  const std::size_t rows = divide_up(entries.size(), columns);
  const double height = 0.118 * static_cast<double>(rows) + 0.06;
  commands += fmt::format(
      "set key at screen 0.5, screen {:.3f}/height center top vertical maxrows {} Left reverse \\\n"
      "    samplen 3-svg spacing 1.05-0.27*svg width {:.1f}*(1-0.2*svg)-{}\n",
      height, rows, widest, longest);
  return height;
}

/// Numbers such as 0.0001 and 100000 would run into the axis' label.
inline bool has_wide_ticks(const line_chart& c) {
  return std::any_of(c.lines.begin(), c.lines.end(), [](const chart_line& line) {
    return std::any_of(line.points.begin(), line.points.end(),
                       [](const chart_point& p) { return p.y > 5e4 || (p.y != 0 && p.y < 2e-3); });
  });
}

inline std::string band_of(std::size_t index, const chart_line& line, x_axis x) {
  const char* colour = line_colours[line.style % line_colours.size()];
  return line.points.size() == 1
             ? fmt::format(
                   "data index {} using 1:2:3:4 with {}errorbars pointtype -1 linecolor '#{}' notitle", index,
                   x == x_axis::median_time ? 'x' : 'y', colour)
             : fmt::format("data index {} using 1:3:4 with filledcurves fillcolor '#{}' notitle", index,
                           colour);
}

inline chart drawn(std::string stem, std::string caption, const line_chart& c) {
  chart out{std::move(stem), std::move(caption), 0,
            concat("# x, y, and the ends of ", c.x == x_axis::median_time ? "x" : "y", "'s interval\n")};
  std::vector<chart_line> lines = c.lines;
  if (c.reference) lines.push_back(*c.reference);
  std::set<double> xs;
  std::vector<std::string> plots;
  std::vector<std::string> entries;
  const char* style = c.x == x_axis::median_time ? "points " : "linespoints ";
  if (c.x == x_axis::median_time) out.commands = "dot = 1.4 * dot\n";
  plots.reserve(2 * lines.size());
  for (std::size_t i = 0; i < c.lines.size(); ++i) plots.push_back(band_of(i, lines[i], c.x));
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const chart_line& line = lines[i];
    out.data += concat("# ", line.label, "\n");
    for (const chart_point& p : line.points) {
      out.data += fmt::format("{:.12g} {:.6g} {:.6g} {:.6g}\n", p.x, p.y, p.low, p.high);
      xs.insert(p.x);
    }
    out.data += "\n\n";
    std::string plot =
        concat("data index ", i, " using 1:2 with ",
               i < c.lines.size() ? style + line_style(line.style, line.points.size(), c.x != x_axis::time)
                                  : "lines linecolor '#777777' linewidth 0.8");
    for (const std::string& part : wrapped(line.label))
      plots.push_back(concat(std::exchange(plot, "keyentry with lines linetype -2"), " title ",
                             gnuplot_text(entries.emplace_back(part))));
  }
  const double key_height = add_key(entries, entries.size() > lines.size(), out.commands);
  out.inches_high = 2.05 + key_height;
  out.commands += fmt::format(
      "set lmargin at screen {}\nset rmargin at screen 0.96\nset tmargin at screen 1-0.08/height\n"
      "set bmargin at screen {:.3f}/height\n"
      "set border 3 linewidth 0.6\nset tics nomirror out scale 0.6,0.3\nset grid ytics linetype 1 linecolor "
      "'#e4e4e4' linewidth 0.5\n"
      "set style fill transparent solid 0.2 noborder\n{}{}"
      "set xtics offset 0,0.3*svg\nset xlabel offset 0,0.8*svg\nplot {}\n",
      has_wide_ticks(c) ? 0.2 : 0.16, key_height + 0.38, x_axis_commands(c.x, xs), y_axis_commands(c),
      join(plots, ", \\\n     "));
  return out;
}

struct grid_cell {
  std::size_t column;
  std::size_t row;
  double value;
  bool marked = false;
};

struct grid_chart {
  std::string x_label;
  std::string value_label;
  std::vector<std::string> columns{};
  std::vector<std::string> rows{};
  std::vector<grid_cell> cells{};
  double darkest = INFINITY;  ///< Larger values look the same.
};

inline std::string grid_ticks(const std::vector<std::string>& labels, std::size_t most) {
  std::vector<std::string> ticks;
  // A tick's label is a format.
  for (std::size_t i = 0; i < labels.size(); i += (labels.size() + most - 1) / most)
    ticks.push_back(concat(gnuplot_text(join(split(label_within(labels[i], 30), '%'), "%%")), " ", i));
  return join(ticks);
}

inline chart drawn(std::string stem, std::string caption, const grid_chart& c) {
  chart out{std::move(stem), std::move(caption),
            1.15 + 0.14 * static_cast<double>(std::min<std::size_t>(c.rows.size(), 24)),
            "# column, row, value, and 1 for a mark\n"};
  double least = INFINITY;
  double most = 0;
  for (const grid_cell& cell : c.cells) {
    out.data += fmt::format("{} {} {:.6g} {:d}\n", cell.column, cell.row, cell.value, cell.marked);
    least = std::min(least, cell.value);
    most = std::max(most, cell.value);
  }
  most = std::max(std::min(most, c.darkest), 1.25 * least);
  double widest = 0;
  for (const std::string& label : c.rows) widest = std::max(widest, label_width(label_within(label, 30)));
  out.commands = fmt::format(
      "set lmargin at screen {:.3f}/width\nset rmargin at screen 0.97\nset tmargin at screen "
      "1-0.5/height\nset bmargin at screen 0.62/height\n"
      "unset key\nunset border\nset tics nomirror scale 0\nset xrange [-0.5:{}-0.5]\nset yrange "
      "[{}-0.5:-0.5]\nset xlabel {}\n"
      "set xtics rotate by 90 right ({})\nset ytics ({})\nset palette defined (0 '#e0ebf6', 1 "
      "'#08457e')\nset cbrange [{:g}:{:g}]\n"
      "set colorbox horizontal user origin screen 0.5, screen 1-0.2/height size screen 0.44, screen "
      "0.1/height\nset cbtics {:.2g}\n"
      "set label 1 {} at screen 0.47, screen 1-0.15/height right\nset style fill solid noborder\n"
      "set xlabel offset 0,svg\nplot data using 1:2:(0.48):(0.48):3 with boxxyerror fillcolor palette, \\\n"
      "     data using 1:2:($4 * dot) with points pointtype 7 pointsize variable linecolor '#D55E00'\n",
      0.2 + inches_a_character * widest, c.columns.size(), c.rows.size(), gnuplot_text(c.x_label),
      grid_ticks(c.columns, 13), grid_ticks(c.rows, 24), least, most, round_step(most - least),
      gnuplot_text(c.value_label));
  return out;
}

}  // namespace collbench::detail
