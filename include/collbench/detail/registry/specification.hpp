// The policies with their types erased, as the runner sees them.
#pragma once

#include <collbench/collective/all.hpp>
#include <collbench/collective/any_code.hpp>
#include <collbench/core/machine.hpp>
#include <collbench/detail/util/type_id.hpp>
#include <collbench/detail/util/units.hpp>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

namespace collbench::detail::registry {

/// A collective whatever its type and operator: all_reduce<float> and all_reduce<> are the same one.
template <class C>
inline constexpr type_id family_of = type_id_of<C>;

template <template <class...> class Family>
struct family_mark;

template <template <class...> class Family, element T, reduction_operator... Op>
inline constexpr type_id family_of<Family<T, Op...>> = type_id_of<family_mark<Family>>;

template <collective... Cs>
bool is_among(type_id family, collective_list<Cs...> /*collectives*/) {
  return ((family == family_of<Cs>) || ...);
}

/// The sizes that took a pass over all ranks to find. The watchdog's thread asks for them too.
struct size_cache {
  std::mutex lock;
  std::map<std::tuple<std::size_t, int, int, datatype, reduction, placement, std::string>, std::size_t> bytes;
};

struct collective_spec {
  std::string_view name;
  type_id family;
  bool built_in;
  bool reduces;
  bool rooted;
  bool block_per_rank;
  bool uneven;
  block_for division;
  bool has_in_place;
  bool carries_data;
  bool checked;  ///< It has a right result, as all have but any_code.
  bool has_sizes;
  int min_ranks;
  int legs;
  std::optional<datatype> type;  ///< Absent where the command line chooses.
  std::optional<reduction> op;
  double (*bus_factor)(const shape& s);
  bool (*repeats_in_place)(int ranks);
  layout (*buffers)(shape s, int rank);
  std::vector<piece> (*expected)(shape s, int rank) = nullptr;  ///< Either this or `reference` is null.
  void (*reference)(shape s, int rank, const reference_call& a) = nullptr;
  std::size_t row_width = 1;
  std::span<const operand> operands{};
  std::span<const further_output> further_outputs{};
  std::shared_ptr<size_cache> known_sizes = std::make_shared<size_cache>();

  [[nodiscard]] bool uses_input_up(const shape& s) const {
    return s.in_place() && (reference != nullptr || !repeats_in_place(s.ranks));
  }

  /// The count that a check tries in place of `n`: that many rows if they are small, else `n` rounded up.
  [[nodiscard]] std::size_t in_whole_rows(std::size_t n) const {
    return n <= 256_KiB / row_width ? n * row_width : round_up(n, row_width);
  }

  /// The further buffers are the operands, and then the further outputs.
  [[nodiscard]] std::string_view further_name(std::size_t index) const {
    return index < operands.size() ? operands[index].name : further_outputs[index - operands.size()].name;
  }

  /// The length of an operand or a further output, on a rank with these buffers.
  [[nodiscard]] std::size_t elements(per one, const layout& counts) const {
    return one == per::column ? row_width : one == per::row ? counts.out / row_width : counts.out;
  }

  /// nccl-tests' size: the largest buffer on any rank.
  [[nodiscard]] std::size_t bytes(const shape& s) const {
    if (built_in || !checked)
      return s.traffic == nullptr ? nominal_bytes(s)
                                  : s.traffic->largest_total(s.count, s.width()) * s.width();
    // A user's buffers() need not work for a case that is skipped.
    if (s.ranks < min_ranks || (s.in_place() && !has_in_place)) return nominal_bytes(s);
    const std::scoped_lock held(known_sizes->lock);
    const auto [known, added] = known_sizes->bytes.try_emplace(
        {s.count, s.ranks, s.root, s.type, s.op, s.place, s.traffic == nullptr ? "" : s.traffic->name()});
    for (int rank = 0; added && rank < s.ranks; ++rank) {
      const layout elements = buffers(s, rank);
      known->second = std::max(known->second, std::max(elements.in, elements.out) * s.width());
    }
    return known->second;
  }

  /// The size that `s.count` stands for on the command line.
  [[nodiscard]] std::size_t nominal_bytes(const shape& s) const {
    return s.blocks(block_per_rank ? s.ranks : 1) * s.width();
  }

  /// nccl-tests' count for a size: a block for each rank is a multiple of 16 bytes. Rows are whole.
  [[nodiscard]] std::size_t count(std::size_t size, std::size_t width, int ranks) const {
    return (block_per_rank ? size / static_cast<std::size_t>(ranks) / 16 * 16 : size) / width / row_width *
           row_width;
  }
};

template <collective C>
double bus_factor_in(const shape& s) {
  if constexpr (C::uneven && C::division != block_for::pair) {
    return C::bus_factor(s);
  } else {
    return C::bus_factor(s.ranks);
  }
}

template <collective C>
collective_spec specify() {
  using T = typename C::element_type;
  using Op = typename C::operator_type;
  collective_spec spec{.name = C::name,
                       .family = family_of<C>,
                       .built_in = is_among(family_of<C>, all_collectives{}),
                       .reduces = !std::same_as<Op, op::none>,
                       .rooted = C::rooted,
                       .block_per_rank = C::block_per_rank,
                       .uneven = C::uneven,
                       .division = C::division,
                       .has_in_place = C::has_in_place,
                       .carries_data = C::carries_data,
                       .checked = !std::derived_from<C, any_code>,
                       .has_sizes = C::carries_data || std::derived_from<C, any_code>,
                       .min_ranks = C::min_ranks,
                       .legs = C::legs,
                       .type = {},
                       .op = {},
                       .bus_factor = bus_factor_in<C>,
                       .repeats_in_place = C::repeats_in_place,
                       .buffers = [](shape s, int rank) { return C::buffers(s, rank); },
                       .row_width = C::row_width,
                       .operands = C::operands,
                       .further_outputs = C::further_outputs};
  if constexpr (has_reference<C>) {
    spec.reference = [](shape s, int rank, const reference_call& a) { C::reference(s, rank, a); };
  } else {
    spec.expected = [](shape s, int rank) { return C::expected(s, rank); };
  }
  if constexpr (fixed_element<T>) spec.type = datatype_of<T>();
  if constexpr (fixed_operator<Op>) spec.op = Op::value;
  return spec;
}

/// A policy's type, and its value where its name cannot show that.
using policy_id = std::pair<type_id, std::string>;

template <named_policy P>
policy_id id_of_policy([[maybe_unused]] const P& policy) {
  if constexpr (std::has_unique_object_representations_v<P> && !std::is_empty_v<P> &&
                !requires { policy.name(); }) {
    return {type_id_of<P>, {reinterpret_cast<const char*>(&policy), sizeof(P)}};
  } else {
    return {type_id_of<P>, {}};
  }
}

struct topology_spec {
  std::string name;
  std::function<std::vector<membership>(const machine& job)> assign;
  std::string tournament{};  ///< Where this is one of the rounds of all_pairs, which are shown together.
  policy_id id{};
};

template <topology_policy T>
topology_spec specify_topology(const T& policy = {}) {
  return {name_of_policy(policy),
          [policy](const machine& job) { return assignment(policy, job); },
          {},
          id_of_policy(policy)};
}

struct binding_spec {
  std::string name;
  std::function<cpu_list(const node& host, int local_rank)> cpus;
  pages memory = pages::inherited;
  bool huge = false;
  bool uses_gpus = false;
  policy_id id{};

  [[nodiscard]] bool is_inherit() const { return name == "inherit"; }
};

template <binding_policy B>
binding_spec specify_binding(const B& policy = {}) {
  binding_spec spec{name_of_policy(policy),
                    [policy](const node& host, int local_rank) { return policy.cpus(host, local_rank); }};
  spec.id = id_of_policy(policy);
  if constexpr (requires { pages{policy.memory}; }) spec.memory = policy.memory;
  if constexpr (requires { policy.huge; }) spec.huge = policy.huge;
  if constexpr (requires { policy.uses_gpus; }) spec.uses_gpus = policy.uses_gpus;
  return spec;
}

}  // namespace collbench::detail::registry
