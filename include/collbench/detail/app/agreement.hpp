// Makes all ranks agree about the run. Otherwise they would hang, or mismatch their messages.
#pragma once

#include <collbench/detail/plan/input_choices.hpp>
#include <collbench/detail/plan/options.hpp>
#include <collbench/detail/plan/traffic_choices.hpp>
#include <collbench/detail/plan/workload_file.hpp>
#include <collbench/detail/registry/schedule_source.hpp>
#include <collbench/detail/system/control_plane.hpp>
#include <collbench/detail/util/environment.hpp>
#include <collbench/detail/util/hash.hpp>
#include <collbench/detail/util/secrets.hpp>
#include <collbench/detail/util/text_file.hpp>

namespace collbench::detail::app {

inline void require_same_arguments(const system::control_plane& control,
                                   const std::vector<std::string>& argv) {
  const std::string mine = join(arguments_to_store({argv.begin() + 1, argv.end()}), " ");
  const std::string first = control.world().broadcast_text(mine);
  control.together([&] {
    if (mine == first) return;
    throw usage_error(concat("the ranks have different arguments: '", first, "' on rank 0, and '", mine,
                             "' on rank ", control.world().rank()));
  });
}

inline void require_same_cases(const system::control_plane& control, const std::vector<std::string>& names) {
  std::uint64_t digest = 0;
  for (const std::string& name : names) digest = mix_text(digest, name);
  const auto first = control.world().broadcast(std::array<std::uint64_t, 2>{digest, names.size()});
  control.together([&] {
    if (digest == first[0]) return;
    throw usage_error(concat("the ranks have different case lists: rank 0 has ", first[1],
                             " cases, and rank ", control.world().rank(), " has ", names.size(),
                             names.size() == first[1] ? " others" : "",
                             "; all must run the same program and register the same sweeps"));
  });
}

/// What nccl-tests' variables ask for, as an item of --topology. The mask wins, and is always hexadecimal.
inline std::string split_in_environment() {
  if (const std::string mask = environment("NCCL_TESTS_SPLIT_MASK").value_or(""); !mask.empty())
    return concat("split:and", plain_name(mask).starts_with("0x") ? "" : "0x", mask);
  const std::string split = environment("NCCL_TESTS_SPLIT").value_or("");
  return split.empty() ? "" : "split:" + split;
}

/// Gives every rank what rank 0 finds in its environment and its files. A launcher need not pass the
/// environment on, nor need all hosts see the same files.
inline void share_inputs_of_rank_0(const system::control_plane& control, plan::options& o) {
  const system::communicator& world = control.world();
  o.benchmark.list = world.broadcast(o.benchmark.list);
  o.method.min_seconds = world.broadcast(o.method.min_seconds);
  o.method.min_warmup_seconds = world.broadcast(o.method.min_warmup_seconds);
  o.method.samples = world.broadcast(o.method.samples);
  o.selection.filter = world.broadcast_text(o.selection.filter);
  o.selection.split = world.broadcast_text(split_in_environment());
  if (plan::workload_options& workload = o.selection.workload; !workload.path.empty()) {
    control.together(
        [&] { workload.text = world.leads() ? read_text_file(workload.path, plan::longest_workload) : ""; });
    workload.text = world.broadcast_text(std::move(workload.text));
  }
  for (plan::traffic_choice& choice : o.selection.traffic) {
    if (choice.pattern != plan::traffic_choice::kind::file) continue;
    control.together([&] { choice.text = world.leads() ? plan::read_traffic_file(choice.path) : ""; });
    choice.text = world.broadcast_text(choice.text);
  }
  for (plan::input_choice& choice : o.selection.inputs) {
    if (choice.path.empty()) continue;
    std::string contents;
    control.together([&] { contents = world.leads() ? plan::read_input_file(choice.path) : ""; });
    choice.digest = mix_text(0, contents);
    contents = world.broadcast_text(std::move(contents));
    control.together([&] { choice.source = validate::file_inputs(choice.path, std::move(contents)); });
  }
  for (const std::string& path : o.selection.algorithms) {
    if (!registry::names_schedule(path)) continue;
    std::string text;
    control.together([&] { text = world.leads() ? read_text_file(path, registry::longest_schedule) : ""; });
    // All ranks come to the same verdict.
    registry::schedule_source::get().load(path, world.broadcast_text(std::move(text)));
  }
}

}  // namespace collbench::detail::app
