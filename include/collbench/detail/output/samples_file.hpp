// --samples: every rank's time for every sample, as the clock gave it, in seconds a call.
#pragma once

#include <fmt/format.h>

#include <collbench/detail/model/result.hpp>
#include <collbench/detail/util/csv.hpp>
#include <collbench/detail/util/growing_file.hpp>
#include <string>

namespace collbench::detail::output {

class samples_file {
 public:
  samples_file(const std::string& path, bool validated)
      : file_(path, file_kind::samples), validated_(validated) {}

  void begin() {
    file_.append(concat("name,repetition,sample,rank,seconds", validated_ ? "" : ",label", "\n"));
  }

  void add(const std::string& name, long long repetition, const model::result& measured) {
    const std::string quoted = csv_text(name);
    const std::string label = validated_ ? "" : concat(",", measured.validated ? "" : model::unchecked);
    for (std::size_t rank = 0; rank < measured.by_rank.size(); ++rank) {
      std::string lines;
      for (std::size_t sample = 0; const double time : measured.by_rank[rank]) {
        lines += fmt::format("{},{},{},{},{}{}\n", quoted, repetition, sample++, rank, time, label);
      }
      file_.append(lines);
    }
  }

 private:
  growing_file file_;
  bool validated_;
};

}  // namespace collbench::detail::output
