// The unit of a plan: the cases that are measured against each other.
#pragma once

#include <collbench/detail/model/case_key.hpp>
#include <collbench/detail/plan/input_choices.hpp>
#include <collbench/detail/plan/options.hpp>
#include <collbench/detail/registry/contender.hpp>
#include <collbench/detail/registry/specification.hpp>
#include <string>
#include <vector>

namespace collbench::detail::plan {

struct workload_step;

struct planned_contender {
  registry::contender_ptr runs;
  std::string label;  ///< The contender's, with #2 added for its second appearance.
  std::string name;   ///< The case's, without the suffix that Google Benchmark adds.

  [[nodiscard]] std::string full_name() const { return concat(name, model::name_suffix); }
};

/// Cases that differ only in transport or algorithm. They take turns on the same buffers.
struct comparison {
  const registry::collective_spec* collective = nullptr;
  registry::topology_spec topology{};
  registry::binding_spec binding{};
  shape call{};
  registry::timing mode = registry::timing::latency;
  validate::buffer_use buffers = validate::buffer_use::fresh;
  call_options calling{};
  std::vector<planned_contender> contenders{};
  std::size_t table = 0;  ///< Comparisons that differ only in size share one.
  registry::input_source_ptr inputs{};
  std::shared_ptr<const workload_step> step{};  ///< Of a workload, whose calls stand in place of `call`.
  std::vector<std::string> step_variations{};

  [[nodiscard]] std::size_t bytes() const { return collective->bytes(call); }

  /// How often a sample makes its calls: more than once only as the replays of a graph.
  [[nodiscard]] std::size_t replays() const {
    return calling.replays == 0 || collective->uses_input_up(call) ? 1 : calling.replays;
  }

  /// The collective with those of its arguments that matter to it.
  [[nodiscard]] std::string subject() const { return key("", "").subject(); }

  /// What sets the case apart from a plain one, beyond its mode and buffers.
  [[nodiscard]] std::vector<std::string> variations() const {
    std::vector<std::string> parts = calling.parts();
    if (collective->uneven)
      parts.insert(parts.begin(), "traffic:" + (call.traffic == nullptr ? "uniform" : call.traffic->name()));
    if (collective->row_width != 1) parts.insert(parts.begin(), concat("width:", collective->row_width));
    if (inputs) parts.push_back("inputs:" + inputs->name);
    parts.insert(parts.end(), step_variations.begin(), step_variations.end());
    return parts;
  }

  [[nodiscard]] model::case_key key(std::string_view transport, std::string_view label) const {
    return {.collective = std::string(collective->name),
            .type = std::string(collective->carries_data ? info(call.type).name : ""),
            .op = std::string(collective->reduces ? name_of(call.op) : ""),
            .transport = std::string(transport),
            .algorithm = std::string(label),
            .topology = topology.name,
            .binding = binding.name,
            .root = collective->rooted ? std::optional(call.root) : std::nullopt,
            .placement = std::string(name_of(call.place)),
            .mode = std::string(name_of(mode)),
            .buffers = std::string(name_of(buffers)),
            .variations = variations(),
            .bytes = bytes()};
  }

  /// Whether every rank's input and output start at a multiple of `alignment` bytes.
  [[nodiscard]] bool aligned_to(std::size_t alignment, const memory_traits& memory) const {
    const auto fits = [&](std::size_t elements) { return elements * call.width() % alignment == 0; };
    if (memory.alignment % alignment != 0 || !fits(calling.shift)) return false;
    for (int rank = 0; alignment != 1 && call.in_place() && rank < call.ranks; ++rank) {
      const layout at = collective->buffers(call, rank);
      if (!fits(at.in_at) || !fits(at.out_at)) return false;
    }
    return true;
  }

  [[nodiscard]] std::string refusal_of_allocator(const registry::contender& e) const {
    const registry::allocator_spec* own = e.allocator(calling.registered);
    const registry::allocator_spec* transports = e.transports_allocator(calling.registered);
    if (own == nullptr) return {};
    if (transports != nullptr && transports != own)
      return concat("the algorithm needs buffers from ", own->name, ", and the transport from ",
                    transports->name);
    if (binding.memory != pages::inherited || binding.huge)
      return concat("a binding of pages does not reach the allocator ", own->name);
    return {};
  }

  /// Why `e` cannot run this comparison; empty if it can.
  [[nodiscard]] std::string refusal(const registry::contender& e) const {
    if (call.ranks < collective->min_ranks) return concat("it needs ", collective->min_ranks, " ranks");
    if (call.in_place() && !collective->has_in_place) return "it has no form in place";
    if (call.count % collective->row_width != 0)
      return concat("the count is no multiple of the row width, ", collective->row_width);
    if (call.op == reduction::avg && call.ranks > validate::most_ranks_to_average(call.type))
      return concat(info(call.type).name, " cannot hold 1/", call.ranks, " in full precision");
    if ((binding.memory != pages::inherited || binding.huge) && e.transport.memory->on_gpu())
      return "a binding of pages is for host memory";
    if (std::string reason = refusal_of_allocator(e); !reason.empty()) return reason;
    if (const std::size_t alignment = e.traits().alignment; !aligned_to(alignment, *e.transport.memory))
      return concat("the algorithm needs buffers that are aligned to ", alignment, " bytes");
    const std::size_t largest = bytes() / call.width();
    if (collective->uneven && largest > INT_MAX) return "its offsets are beyond int";
    std::string reason = e.refusal(call, largest, calling.registered);
    if (reason.empty()) reason = refusal_of_inputs(inputs.get(), *collective, call, e.tolerance(call));
    return reason.empty() ? calling.refusal(e) : reason;
  }
};

}  // namespace collbench::detail::plan
