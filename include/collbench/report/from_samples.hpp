// What --samples wrote, back beside its results.
#pragma once

#include <collbench/report/logs/lines.hpp>
#include <collbench/report/record.hpp>

namespace collbench::detail {

inline bool is_samples_file(std::string_view text) {
  return mentions(text.substr(0, 64), "name,repetition,sample,rank,seconds");
}

/// A sample's time is its slowest rank's.
inline void add_samples(const std::string& path, std::string_view text, std::vector<record>& records) {
  std::map<std::string, std::map<std::string, double>, std::less<>> by_name;
  for_each_line(text, [&](std::string_view line, bool ended) {
    const std::size_t name_end = line.rfind("/manual_time");
    const std::vector<std::string> fields =
        split(name_end == std::string_view::npos ? "" : line.substr(name_end), ',');
    if (!ended || fields.size() != 5) return;
    const std::size_t name_start = line.starts_with('"') ? 1 : 0;
    double& slowest = by_name[concat(line.substr(name_start, name_end - name_start), "/manual_time")]
                             [fields[1] + "," + fields[2]];
    slowest = std::max(slowest, number_in<double>(fields[4]).value_or(0));
  });
  bool used = false;
  for (record& r : records) {
    for (series& s : r.all) {
      for (const result& point : s.points) {
        const auto found = by_name.find(join(split(s.name_at(point.bytes), '"'), "\"\""));
        if (found == by_name.end() || r.launches > 1 || s.samples.contains(point.bytes) ||
            found->second.size() % std::max<std::size_t>(point.estimate.time.samples, 1) != 0)
          continue;
        for (const auto& [number, time] : found->second) s.samples[point.bytes].push_back(time);
        by_name.erase(found);
        used = true;
      }
    }
  }
  if (!used) throw usage_error(path + " has raw samples; name the results file of the same run beside it");
}

}  // namespace collbench::detail
