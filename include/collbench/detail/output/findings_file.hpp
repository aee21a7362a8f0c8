// The findings of --check-only as JSON.
#pragma once

#include <collbench/core/version.hpp>
#include <collbench/detail/model/check_finding.hpp>
#include <collbench/detail/model/job_facts.hpp>
#include <collbench/detail/output/json_row.hpp>
#include <collbench/detail/util/growing_file.hpp>
#include <mutex>

namespace collbench::detail::output {

/// The file is valid at every moment. The watchdog's thread may finish it.
class findings_file {
  using json = nlohmann::json;

 public:
  /// It refuses to replace measurements.
  explicit findings_file(const std::string& path) : file_(path) {}

  void begin(const model::job_facts& facts, std::uint64_t seed) {
    const std::scoped_lock held(lock_);
    facts_ = facts;
    json context;
    context["version"] = version;
    context["command"] = facts.origin.command;
    context["libraries"] = facts.libraries;
    context["hosts"] = facts.host_of_rank;
    context["seed"] = seed;
    file_.append(concat("{\n  \"collbench_findings\": 1,\n  \"context\": ", indented_json(context, "  ")),
                 closing(exit_status::failed, false, "still running, or killed"));
    open_ = true;
  }

  /// What has been found so far, for the case that a later check hangs or crashes.
  void keep(std::vector<model::check_finding> findings) {
    const std::scoped_lock held(lock_);
    findings_ = std::move(findings);
  }

  /// `reason` is why the check did not complete, and empty if it did.
  void finish(exit_status status, const std::string& reason) {
    const std::scoped_lock held(lock_);
    if (std::exchange(open_, false)) file_.finish(closing(status, reason.empty(), reason));
  }

 private:
  [[nodiscard]] std::string closing(exit_status status, bool completed, const std::string& reason) const {
    json all = json::array();
    for (const model::check_finding& f : findings_) {
      json& entry = all.emplace_back();
      entry["subject"] = f.subject;
      entry["verdict"] = !f.fault.empty() ? "wrong"
                         : f.passed == 0  ? "skipped"
                         : completed      ? "right"
                                          : "unfinished";
      entry["cases"] = f.passed;
      entry["conditions"] = f.conditions;
      entry["skipped"] = json::array();
      for (const std::string& why : f.skip_reasons) entry["skipped"].push_back(facts_.to_show(why));
      for (const auto& [name, same] : {std::pair{"same_on_every_rank", f.values.same_on_every_rank},
                                       std::pair{"same_on_every_run", f.values.same_on_every_run},
                                       std::pair{"same_at_every_size", f.values.same_at_every_size}}) {
        if (same.has_value()) entry[name] = *same;
      }
      entry["special_values"] = f.values.special_values;
      if (f.fault.empty()) continue;
      entry["failure"] = std::array{"result", "error", "crash", "hang"}.at(static_cast<std::size_t>(f.kind));
      entry["fault"] = facts_.to_show(f.fault);
      entry["command"] = facts_.to_show(f.command);
    }
    json run;
    run["completed"] = completed;
    run["status"] = static_cast<int>(status);
    run["reason"] = facts_.hide && !completed ? "the check did not complete" : reason;
    return concat(",\n  \"findings\": ", indented_json(all, "  "),
                  ",\n  \"collbench_run\": ", indented_json(run, "  "), "\n}\n");
  }

  std::mutex lock_;
  growing_file file_;
  model::job_facts facts_;
  std::vector<model::check_finding> findings_;
  bool open_ = false;
};

}  // namespace collbench::detail::output
