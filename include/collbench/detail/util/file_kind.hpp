// What a file holds, as far as that decides whether an output may replace it.
#pragma once

#include <array>
#include <collbench/detail/util/text.hpp>
#include <collbench/detail/util/units.hpp>
#include <cstdint>
#include <fstream>

namespace collbench::detail {

/// A `document` holds no measurements that exist nowhere else: a report, a figure, a tuning file, any text.
enum class file_kind : std::uint8_t {
  document,
  results,
  rows,
  samples,
  timeline,
  benchmark_console,
  benchmark_csv,
  log,
  other_json,
  compressed
};

constexpr std::string_view name_of(file_kind kind) {
  return std::array<std::string_view, 10>{"a document",
                                          "results as JSON",
                                          "a run's rows as CSV",
                                          "raw samples",
                                          "a timeline",
                                          "results as Google Benchmark's table",
                                          "results as Google Benchmark's CSV",
                                          "a benchmark's log",
                                          "JSON that is not collbench's results",
                                          "compressed data"}[static_cast<std::size_t>(kind)];
}

/// For a value of --benchmark_out_format.
constexpr file_kind kind_of_format(std::string_view format) {
  return format == "json"  ? file_kind::results
         : format == "csv" ? file_kind::benchmark_csv
                           : file_kind::benchmark_console;
}

/// A launcher or a scheduler may have put its own words before the line's.
inline file_kind kind_shown_by(std::string_view line) {
  const auto has = [line](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (has("name,repetition,sample,rank,seconds")) return file_kind::samples;
  if (has("name,collective,") && has(",repetition_index,")) return file_kind::rows;
  if (has("name,iterations,real_time,")) return file_kind::benchmark_csv;
  if (line.starts_with("Benchmark ") && has(" Iterations")) return file_kind::benchmark_console;
  const bool ours = has("\"collbench_format\"") || (has(" buffers, ") && has("; medians "));
  const bool of_a_suite = has("#repetitions") || has("# Benchmarking ") || has("# OSU MPI") ||
                          has("# nThread ") || (has("#") && has("algbw") && has("busbw") && has("  ")) ||
                          (has("# Size") && (has("(us)") || has("MB/s")));
  return ours || of_a_suite ? file_kind::log : file_kind::document;
}

inline file_kind kind_of_text(std::string text) {
  if (text.starts_with("\x1F\x8B")) return file_kind::compressed;
  // Without its zeros and its byte order mark, UTF-16 reads as the others do.
  std::erase(text, '\0');
  text.erase(0, text.find_first_not_of(" \t\r\n\xEF\xBB\xBF\xFE\xFF"));
  // A page has its results in it, but only as a copy.
  if (plain_name(text.substr(0, 14)) == "<!doctypehtml") return file_kind::document;
  if (text.starts_with(R"({"collbench_timeline_format")")) return file_kind::timeline;
  if (text.starts_with('{')) {
    if (text.find("\"collbench_findings\":") != std::string::npos) return file_kind::document;
    const bool results = text.find("\"benchmarks\"") != std::string::npos;
    return results ? file_kind::results : file_kind::other_json;
  }
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const file_kind kind = kind_shown_by(std::string_view(text).substr(start, end - start));
    if (kind != file_kind::document) return kind;
  }
  return file_kind::document;
}

/// By its start, which is long enough for the debugging output that may precede a log's table.
inline file_kind kind_of_file(const std::string& path, std::size_t bytes) {
  std::string start(std::min<std::size_t>(bytes, 64_MiB), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return kind_of_text(std::move(start));
}

}  // namespace collbench::detail
