// Which contenders of a comparison still run, and why the others do not.
#pragma once

#include <collbench/detail/model/result.hpp>
#include <collbench/detail/system/communicator.hpp>

namespace collbench::detail::measure {

/// Every rank of the participants holds the same.
struct contender_status {
  model::case_status ended = model::case_status::measured;
  std::string reason;
  bool returned_error = false;

  [[nodiscard]] bool live() const { return ended == model::case_status::measured; }
};

class status_table {
 public:
  /// `statuses` outlives it, so that a contender stays out in later repetitions.
  status_table(std::vector<contender_status>& statuses, const system::communicator& everyone, int world_rank)
      : statuses_(&statuses),
        everyone_(&everyone),
        world_rank_(world_rank),
        faults_(statuses.size()),
        errors_(statuses.size()) {}

  [[nodiscard]] const contender_status& of(std::size_t m) const { return (*statuses_)[m]; }
  [[nodiscard]] bool live(std::size_t m) const { return of(m).live(); }

  [[nodiscard]] std::vector<std::size_t> live_contenders() const {
    std::vector<std::size_t> found;
    for (std::size_t m = 0; m < faults_.size(); ++m) {
      if (live(m)) found.push_back(m);
    }
    return found;
  }

  /// Does nothing without a reason. All ranks must give the same one.
  void retire(std::size_t m, model::case_status ended, const std::string& reason) {
    if (live(m) && !reason.empty()) (*statuses_)[m] = {ended, reason};
  }

  /// Only this rank knows of it until settle(). A contender's first fault is the one that counts.
  void record_fault(std::size_t m, const std::string& what) {
    if (faults_[m].empty() && !what.empty()) faults_[m] = concat("rank ", world_rank_, ", ", what);
  }

  /// A function has returned `code`. That explains more than the wrong elements which other ranks may see.
  void record_error(std::size_t m, int code) {
    if (faults_[m].empty()) errors_[m] = true;
    record_fault(m, concat("the function returned error ", code,
                           "; if it does not take such a case, say so with only_if"));
  }

  /// Collective over the participants. Retires each contender that any rank has found wrong.
  template <std::invocable<std::size_t> F>
  void settle(F after_retiring) {
    std::vector<system::ranked_value> wrong;
    wrong.reserve(faults_.size());
    for (std::size_t m = 0; m < faults_.size(); ++m)
      wrong.push_back({errors_[m] ? 2.0 : faults_[m].empty() ? 0.0 : 1.0, everyone_->rank()});
    everyone_->keep_largest(wrong);
    for (std::size_t m = 0; m < faults_.size(); ++m) {
      if (wrong[m].value == 0 || !live(m)) continue;
      retire(m, model::case_status::wrong, everyone_->broadcast_text(faults_[m], wrong[m].rank));
      (*statuses_)[m].returned_error = wrong[m].value == 2;
      after_retiring(m);
    }
  }

 private:
  std::vector<contender_status>* statuses_;
  const system::communicator* everyone_;
  int world_rank_;
  std::vector<std::string> faults_;
  std::vector<bool> errors_;
};

}  // namespace collbench::detail::measure
