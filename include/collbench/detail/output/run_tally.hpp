// Counts how the cases of a run ended, and decides its exit status.
#pragma once

#include <collbench/detail/model/result.hpp>

namespace collbench::detail::output {

class run_tally {
 public:
  /// For a case that was measured, or a plain BENCHMARK().
  void add_measured() { measured_ = true; }
  void add_skipped(model::skipped_case skipped) { skipped_.push_back(std::move(skipped)); }
  void add_wrong(const model::result& r) {
    if (wrong_++ == 0) first_wrong_ = concat(r.key.full_name(), ": ", r.reason);
  }

  [[nodiscard]] const std::string& first_wrong() const { return first_wrong_; }
  [[nodiscard]] bool any_wrong() const { return wrong_ != 0; }
  [[nodiscard]] const std::vector<model::skipped_case>& skipped() const { return skipped_; }

  /// Of a run in which every case has had its turn.
  [[nodiscard]] model::run_outcome outcome(bool printing_failed) const {
    const auto ending = [this](exit_status status, std::string reason) {
      return model::run_outcome{
          .status = status, .completed = true, .reason = std::move(reason), .skipped = skipped_};
    };
    if (any_wrong())
      return ending(exit_status::wrong_result, concat("wrong result in ", counted(wrong_, "case"),
                                                      wrong_ == 1 ? ": " : ", the first: ", first_wrong_));
    if (!measured_) return ending(exit_status::bad_usage, "nothing was measured: every case was skipped");
    if (printing_failed) return ending(exit_status::failed, "cannot write standard output");
    return ending(exit_status::ok, "");
  }

 private:
  std::vector<model::skipped_case> skipped_;
  std::string first_wrong_;
  std::size_t wrong_ = 0;
  bool measured_ = false;
};

}  // namespace collbench::detail::output
