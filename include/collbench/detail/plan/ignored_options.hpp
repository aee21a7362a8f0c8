// Refuses an option that no selected case follows, or its user would believe that it had been measured.
#pragma once

#include <collbench/detail/plan/options.hpp>
#include <collbench/detail/plan/selected_sweep.hpp>

namespace collbench::detail::plan {

class ignored_options {
 public:
  ignored_options(const std::vector<selected_sweep>& chosen, const selection_options& asked,
                  const std::vector<argument>& arguments)
      : chosen_(&chosen), asked_(&asked), arguments_(&arguments) {}

  /// A default value and "all" pass, because scripts for nccl-tests give them to every collective.
  void refuse() const {
    refuse_types_and_operators();
    if (std::none_of(chosen_->begin(), chosen_->end(), [](const selected_sweep& s) { return s.has_cases(); }))
      return;
    const auto is_uneven = [](const traffic_choice& t) { return t.pattern != traffic_choice::kind::uniform; };
    if (std::any_of(asked_->traffic.begin(), asked_->traffic.end(), is_uneven))
      require(&registry::collective_spec::uneven, {"traffic"}, "uneven blocks");
    if (std::any_of(asked_->roots.begin(), asked_->roots.end(), [](int root) { return root > 0; }))
      require(&registry::collective_spec::rooted, {"root"}, "root");
    if (asked_->operators != std::vector{reduction::sum} && !asked_->operators.empty())
      require(&registry::collective_spec::reduces, {"op"}, "operator");
    if (asked_->types != std::vector{datatype::f32} && !asked_->types.empty())
      require(&registry::collective_spec::carries_data, {"datatype"}, "data");
    require(&registry::collective_spec::has_sizes,
            {"sizes", "minbytes", "maxbytes", "stepbytes", "stepfactor"}, "data");
    require(&registry::collective_spec::carries_data, {"counts", "buffers", "unalign", "peak", "inputs"},
            "data");
  }

 private:
  void require(bool registry::collective_spec::* trait, std::initializer_list<std::string_view> names,
               std::string_view what) const {
    std::vector<std::string> lacking;
    for (const selected_sweep& s : *chosen_) {
      if (!s.has_cases()) continue;
      if (s.entry->collective.*trait) return;
      add_once(lacking, std::string(s.entry->collective.name));
    }
    refuse_if_given(*arguments_, names,
                    concat(join(lacking), lacking.size() == 1 ? " has no " : " have no ", what));
  }

  /// Refuses a type or operator if every registration has fixed another.
  void refuse_types_and_operators() const {
    for (const datatype type : asked_->types)
      require_taken(concat("-d ", info(type).name), &registry::collective_spec::carries_data,
                    &selected_sweep::types, type);
    for (const reduction op : asked_->operators)
      require_taken(concat("-o ", name_of(op)), &registry::collective_spec::reduces,
                    &selected_sweep::operators, op);
  }

  template <std::equality_comparable T>
  void require_taken(const std::string& option, bool registry::collective_spec::* trait,
                     std::vector<T> selected_sweep::* values, T value) const {
    std::vector<std::string> fixed;
    for (const selected_sweep& s : *chosen_) {
      const registry::collective_spec& c = s.entry->collective;
      if (!(c.*trait) || s.contenders.empty()) continue;
      if (contains(s.*values, value)) return;
      add_once(fixed, concat(c.name, c.type ? concat(" ", info(*c.type).name) : "",
                             c.op && c.reduces ? concat(" ", name_of(*c.op)) : ""));
    }
    if (fixed.empty()) return;
    throw usage_error(concat(option, ": this program registers only ", join(fixed),
                             "; a collective written as all_reduce<> takes -d and -o"));
  }

  const std::vector<selected_sweep>* chosen_;
  const selection_options* asked_;
  const std::vector<argument>* arguments_;
};

}  // namespace collbench::detail::plan
