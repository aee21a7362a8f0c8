// collbench schedule: checks MSCCL schedules without ranks, and prints what they cost.
#pragma once

#include <collbench/detail/app/option_table.hpp>
#include <collbench/detail/schedule/loader.hpp>
#include <collbench/detail/util/figures.hpp>
#include <collbench/detail/util/text_table.hpp>

#include "schedule/costs.hpp"

namespace collbench::detail::schedule {

inline std::string summary_of(const checked_schedule& it, const placed_rounds& form) {
  const costs has = costs_of(it, form);
  const costs least = lower_bounds(it, has.peers);
  return concat(it.collective->name, " on ", counted(it.ranks, "rank"),
                it.collective->rooted ? concat(" with root ", form.root) : "", ", ",
                placement_words(form.place), ", in ", counted(it.chunks, "chunk"),
                it.least_bytes == 0 ? "" : ", from " + format_size(it.least_bytes),
                it.most_bytes == none ? "" : ", up to " + format_size(it.most_bytes), "\n",
                table_lines({{"", true}, {"schedule"}, {"lower bound"}},
                            {{concat("rounds, with up to ", counted(has.peers, "peer"), " in each"),
                              concat(has.rounds), concat(least.rounds)},
                             {"messages", concat(has.messages), concat(least.messages)},
                             {"bytes sent by all ranks / size", figure(has.sent), figure(least.sent)},
                             {"bytes sent by the busiest rank / size", figure(has.most_sent),
                              figure(least.most_sent)}}));
}

inline exit_status run_command(const std::vector<std::string>& argv) {
  bool help = false;
  app::option_table table;
  table.flag("h,help", "Print this text", help);
  const std::vector<std::string> paths = table.read(argv);
  if (help) {
    fmt::print(
        "Usage: collbench schedule FILE.xml\nChecks an MSCCL schedule without ranks, and prints its rounds, "
        "messages and bytes.\n\n{}",
        table.help());
    return exit_status::ok;
  }
  if (paths.size() != 1) throw usage_error("name one schedule");
  const checked_schedule checked =
      check_schedule(paths[0], read_text_file(paths[0], registry::longest_schedule));
  for (const placed_rounds& form : checked.forms) fmt::print("right: {}", summary_of(checked, form));
  return exit_status::ok;
}

}  // namespace collbench::detail::schedule
