// The arguments that NCCL's own collectives take, for existing functions that are declared like them.
#pragma once

#include <collbench/algorithm/function_arguments.hpp>
#include <collbench/transport/nccl/handles.hpp>

namespace collbench::detail {

/// Buffers, count and type, and then the operator and the root of a collective that has them.
struct nccl_signature {
  static std::string refusal(const shape& s) { return nccl_lacks(s); }

  template <collective C>
    requires(C::carries_data && !C::uneven)
  static auto arguments(const call<C>& a, function_caller& /*caller*/) {
    const auto with = [&](auto... further) {
      return std::tuple(writable_input(a), a.out.data(), count_argument<std::size_t>{a.count},
                        to_nccl(a.out.type(), a.op), further...);
    };
    if constexpr (std::same_as<typename C::operator_type, op::none>) {
      if constexpr (C::rooted) {
        return with(a.root);
      } else {
        return with();
      }
    } else if constexpr (C::rooted) {
      return with(to_nccl(a.op), a.root);
    } else {
      return with(to_nccl(a.op));
    }
  }
};

using nccl_signatures = signature_list<nccl_signature>;

}  // namespace collbench::detail
