// The algorithms of Open MPI's coll/tuned component, as ompi:ring. Other MPI libraries offer none.
#pragma once

#include <bit>
#include <collbench/core/transport.hpp>
#include <collbench/detail/util/control_variable.hpp>
#include <collbench/detail/util/units.hpp>
#include <collbench/transport/mpi/handles.hpp>
#include <cstdlib>

namespace collbench::detail {

struct open_mpi_tuning {
  static constexpr std::string_view prefix = "ompi";

  /// Without this switch, choosing an algorithm succeeds and does nothing. MPI_Init freezes it.
  static void enable() { setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1", 0); }

  static std::vector<std::string> algorithms(std::string_view collective, bool /*with_variations*/) {
    std::vector<std::string> names;
    const control_variable algorithm(variable_name(collective));
    for (const auto& [name, id] : algorithm.choices()) {
      if (id != 0 && algorithm.writable()) names.push_back(name);
    }
    return names;
  }

  static std::string refusal(const vendor_choice& choice, const shape& s) {
    if (s.ranks == 1) return "coll/tuned does not serve one rank";
    if (control_variable("coll_tuned_use_dynamic_rules").number() == 0) {
      return "it needs OMPI_MCA_coll_tuned_use_dynamic_rules=1 before MPI_Init";
    }
    if (!control_variable("coll_tuned_dynamic_rules_filename").text().empty()) {
      return "the rules file in coll_tuned_dynamic_rules_filename may override it";
    }
    const std::string_view condition = fallback_condition(choice, s);
    return condition.empty() ? "" : concat("Open MPI runs another algorithm ", condition);
  }

  /// Which component, if any, takes `collective` on `comm` before coll/tuned sees them.
  static std::string outranked(MPI_Comm comm, std::string_view collective) {
    const int priority = control_variable("coll_tuned_priority").number();
    const bool one_host = on_one_host(comm);
    for (const std::string rival : {"han", "sm", "xhc", "acoll", "adapt", "basic", "ucc", "hcoll"}) {
      const control_variable enabled(concat("coll_", rival, "_enable"));
      if (serves(rival, open_mpi_name(collective), one_host) &&
          (!enabled.exists() || enabled.number() != 0) &&
          control_variable(concat("coll_", rival, "_priority")).number() > priority) {
        return concat("coll/", rival, " outranks coll/tuned; set OMPI_MCA_coll=^", rival);
      }
    }
    return {};
  }

  /// A communicator keeps the algorithm that was set when it was created.
  class forced {
   public:
    explicit forced(const vendor_choice& choice)
        : algorithm_(variable_name(choice.collective)),
          segment_(variable_name(choice.collective) + "_segmentsize"),
          old_algorithm_(algorithm_.number()),
          old_segment_(segment_.number()) {
      for (const auto& [name, id] : algorithm_.choices()) {
        if (name == choice.algorithm) algorithm_.write(id);
      }
      if (segment_.exists()) segment_.write(static_cast<int>(segment_bytes(choice)));
    }
    forced(const forced&) = delete;
    forced& operator=(const forced&) = delete;
    ~forced() noexcept(false) {
      algorithm_.write(old_algorithm_);
      if (segment_.exists()) segment_.write(old_segment_);
    }

   private:
    control_variable algorithm_;
    control_variable segment_;
    int old_algorithm_;
    int old_segment_;
  };

 private:
  static std::string open_mpi_name(std::string_view collective) {
    return collective == "broadcast"          ? "bcast"
           : collective == "reduce_scatter"   ? "reduce_scatter_block"
           : collective == "reduce_scatter_v" ? "reduce_scatter"
                                              : plain_name(collective);
  }

  static std::string variable_name(std::string_view collective) {
    return concat("coll_tuned_", open_mpi_name(collective), "_algorithm");
  }

  /// Whether a component takes that collective, if it has the priority. Those not named here may take any.
  static bool serves(const std::string& component, const std::string& collective, bool one_host) {
    // Each version of han has this parameter for the collectives that it serves.
    if (component == "han")
      return !one_host &&
             control_variable(concat("coll_han_", collective, "_dynamic_intra_node_module")).exists();
    if (component == "sm" || component == "xhc")
      return one_host && contains({"allreduce", "barrier", "bcast", "reduce"}, collective);
    return component != "adapt" || collective == "bcast" || collective == "reduce";
  }

  /// The user's segment size. Without one segmented_ring is just ring, so it gets Open MPI's usual 1 MiB.
  static std::size_t segment_bytes(const vendor_choice& choice) {
    const int set = control_variable(variable_name(choice.collective) + "_segmentsize").number();
    return set <= 0 && choice.algorithm == "segmented_ring" ? 1_MiB : static_cast<std::size_t>(set);
  }

  /// The silent fallbacks in ompi/mca/coll/base.
  static std::string_view fallback_condition(const vendor_choice& choice, const shape& s) {
    const auto is = [&](std::string_view collective, std::string_view algorithm) {
      return choice.collective == collective && choice.algorithm.starts_with(algorithm);
    };
    const auto ranks = static_cast<std::size_t>(s.ranks);
    if (choice.algorithm == "two_proc" && ranks != 2) return "or fails, unless there are two ranks";
    if (choice.collective == "all_to_all" && s.in_place()) return "in place";
    if (is("all_gather", "recursive_doubling") && !std::has_single_bit(ranks))
      return "unless the ranks are a power of two";
    if ((is("all_gather", "neighbor") || is("all_gather_v", "neighbor")) && ranks % 2 == 1)
      return "on an odd number of ranks";
    if ((is("all_reduce", "ring") || is("broadcast", "scatter_allgather")) && s.count < ranks)
      return "with fewer elements than ranks";
    if (choice.algorithm == "rabenseifner" && s.count < std::bit_floor(ranks))
      return "with fewer elements than ranks";
    if (is("all_reduce", "segmented_ring") && s.count * s.width() < ranks * segment_bytes(choice))
      return "below one segment per rank";
    if (is("broadcast", "split_binary_tree") &&
        (s.count < 2 || s.count / 2 * s.width() < segment_bytes(choice)))
      return "below two segments";
    return {};
  }

  static bool on_one_host(MPI_Comm comm) {
    MPI_Comm host = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host),
              "MPI_Comm_split_type");
    int relation = MPI_UNEQUAL;
    MPI_Comm_compare(comm, host, &relation);
    MPI_Comm_free(&host);
    return relation != MPI_UNEQUAL;
  }
};

}  // namespace collbench::detail
