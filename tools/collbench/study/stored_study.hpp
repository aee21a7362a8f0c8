// A study as its folder holds it, and its figures across the launches.
#pragma once

#include "study/effects.hpp"
#include "study/plan_secrets.hpp"

namespace collbench::detail {

inline app::study_summary summarise_study(const study_plan& plan,
                                          const std::vector<app::launch_record>& records) {
  return app::summariser(plan.schedule(), records, idle_settings(plan, records).unranked()).finish();
}

/// Across its launches. One that is not ranked has that as its reason.
inline model::result result_of(const app::contest& c, const app::contender_times& each) {
  if (each.wrong)
    return {
        .ended = model::case_status::wrong, .reason = "a wrong result", .bytes = c.bytes, .key = each.key};
  stats::summary time = stats::summarise(each.times);
  time.mean = stats::summarise(each.means).median;
  model::result across{
      .reason = each.ranked ? "" : "not ranked",
      .estimate = {time, each.against_baseline, time.within(app::study_precision), each.slower_on_average},
      .bytes = c.bytes,
      .ranks = c.ranks,
      .bus_factor = each.bus_factor,
      .baseline = each.against_baseline ? c.all[0].name : "",
      .chosen = each.chosen,
      .overlap = each.overlap(),
      .bound = {.rate = stats::summarise(each.ceilings).median, .source = "the launches' records"},
      .cores = {stats::summarise(each.core_latencies).median, stats::summarise(each.core_steps).median},
      .launch_times = each.times};
  across.validated = each.validated;
  across.key = each.key;
  across.user_counters = each.counters();
  across.error_rms = each.error_rms;
  across.error_max = each.error_max;
  return across;
}

/// The context of a launch of the first configuration that has one; null if none has.
inline nlohmann::json first_context(const app::study_folder& folder, const study_plan& plan) {
  const std::vector<std::size_t> order = plan.order();
  const app::launch_record* first = nullptr;
  for (const app::launch_record& record : folder.records()) {
    if (!record.rows.empty() && (first == nullptr || order[record.launch] < order[first->launch]))
      first = &record;
  }
  return first == nullptr ? nlohmann::json() : folder.context_of(first->launch);
}

struct stored_study {
  app::study_folder folder;
  study_plan plan;
  app::study_summary summary;

  explicit stored_study(const std::string& path) : folder(path) {
    // The first release stored secrets.
    const auto as_stored = folder.stored<study_plan>("plan");
    plan = plan_to_store(as_stored);
    plan.require_sound();
    folder.open_to_read(plan.order(), secret_filter_of(as_stored));
    summary = summarise_study(plan, folder.records());
  }
};

}  // namespace collbench::detail
