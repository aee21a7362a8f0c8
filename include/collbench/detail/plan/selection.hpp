// Which registrations the options ask for, and with which algorithms, types and operators.
#pragma once

#include <collbench/binding/inherit.hpp>
#include <collbench/detail/plan/algorithm_names.hpp>
#include <collbench/detail/plan/binding_choices.hpp>
#include <collbench/detail/plan/ignored_options.hpp>
#include <collbench/detail/plan/input_choices.hpp>
#include <collbench/detail/plan/shared_names.hpp>
#include <collbench/detail/plan/transport_choices.hpp>
#include <collbench/detail/registry/registry.hpp>
#include <collbench/detail/registry/schedule_source.hpp>
#include <collbench/topology/world.hpp>
#include <set>

namespace collbench::detail::plan {

/// The collectives that a name stands for. The exact spelling goes first, and then a program's own.
inline std::vector<std::string> collectives_called(const std::string& given,
                                                   const registry::registration_list& entries) {
  std::vector<std::string> all = registry::collective_names(entries);
  if (contains(all, given)) return {given};
  std::vector<std::string> own;
  std::vector<std::string> built_in;
  for (const auto& entry : entries) {
    const std::string name(entry->collective.name);
    if (same_name(given, name) && !entry->collective.built_in) {
      add_once(own, name);
    } else if (same_name(given, name) || (name == "broadcast" && same_name(given, "bcast")) ||
               (name == "reduce_scatter" && same_name(given, "reduce_scatter_block"))) {
      add_once(built_in, name);
    }
  }
  if (!own.empty()) return own;
  if (same_name(given, "all")) return all;
  if (built_in.empty()) throw unknown_name("collective", given, all);
  return built_in;
}

/// Whether the run may use a vendor's algorithm, which its library must be told before MPI starts.
inline bool may_use_vendor(const registry::registration& entry, const selection_options& asked) {
  if (entry.vendors.list == nullptr) return false;
  const auto names_one = [&](const std::string& name) {
    return same_name(name, "all") ||
           contains(split(plain_name(name), ':'), std::string(entry.vendors.prefix));
  };
  return std::any_of(asked.algorithms.begin(), asked.algorithms.end(), names_one) ||
         std::any_of(entry.chosen.begin(), entry.chosen.end(),
                     [](const registry::contender_ptr& e) { return e->is_vendor; });
}

class selector {
 public:
  selector(const registry::registration_list& entries, const selection_options& asked)
      : entries_(&entries), asked_(&asked) {}

  [[nodiscard]] sweep_selection select() {
    refuse_shared_policy_names(*entries_);
    std::vector<selected_sweep> chosen;
    for (const auto& [entry, variants] : named_registrations()) {
      const algorithm_names names(*entries_, *entry);
      const std::vector<registry::contender_ptr> contenders = contenders_for(*entry, names);
      chosen.push_back({.entry = entry,
                        .contenders = configured(contenders, variants),
                        .overlapping = configured(for_overlap(*entry, names, contenders), variants),
                        .types = types_for(entry->collective),
                        .operators = operators_for(entry->collective),
                        .bindings = bindings_for(*entry),
                        .inputs = inputs_for(*entry, *entries_, *asked_)});
    }
    for (const std::string& name : asked_->algorithms) account_for(name, chosen);
    refuse_shared_sweep_names(chosen);
    return {std::move(chosen), std::move(notes_)};
  }

 private:
  struct named_registration {
    const registry::registration* entry;
    std::vector<settings> variants;
  };

  [[nodiscard]] std::vector<named_registration> named_registrations() const {
    std::vector<std::string> collectives;
    for (const std::string& given : asked_->collectives) {
      for (const std::string& name : collectives_called(given, *entries_)) add_once(collectives, name);
    }
    if (collectives.empty()) collectives = registry::collective_names(*entries_);
    const std::vector<transport_choice> transports = transport_choices(*entries_, *asked_);
    std::vector<named_registration> named;
    for (const std::string& name : collectives) {
      for (const transport_choice& transport : transports) {
        for (const auto& entry : *entries_) {
          if (name != entry->collective.name || !transport.admits(*entry)) continue;
          named.push_back({entry.get(), transport.options.empty()
                                            ? entry->variants
                                            : std::vector<settings>{transport.options}});
        }
      }
    }
    return named;
  }

  static std::vector<registry::contender_ptr> configured(
      const std::vector<registry::contender_ptr>& contenders, const std::vector<settings>& variants) {
    if (variants.empty()) return contenders;
    std::vector<registry::contender_ptr> all;
    for (const settings& variant : variants) {
      for (const registry::contender_ptr& e : contenders) {
        const std::shared_ptr<registry::contender> copy = e->copy();
        copy->options = variant;
        all.push_back(copy);
      }
    }
    return all;
  }

  [[nodiscard]] std::vector<registry::contender_ptr> for_overlap(
      const registry::registration& entry, const algorithm_names& names,
      const std::vector<registry::contender_ptr>& usual) const {
    if (!asked_->algorithms.empty() || !entry.chosen.empty()) return usual;
    for (const registry::contender_ptr& e : entry.offered) {
      if (e->type == type_id_of<nonblocking>) return names.named({e});
    }
    return usual;
  }

  static void require_known_vendors(const registry::registration& entry) {
    for (const registry::contender_ptr& e : entry.chosen) {
      if (!e->is_vendor) continue;
      std::vector<std::string> valid;
      for (const registry::contender_ptr& known : entry.vendors.list(true)) valid.push_back(known->label);
      if (!contains(valid, e->label))
        throw unknown_name("vendor's algorithm", e->label,
                           valid.empty() ? std::vector<std::string>{"none"} : valid);
    }
  }

  std::vector<registry::contender_ptr> contenders_for(const registry::registration& entry,
                                                      const algorithm_names& names) {
    require_known_vendors(entry);
    if (asked_->algorithms.empty())
      return entry.chosen.empty() ? names.named({entry.offered.front()}) : names.registered();
    const bool vendors = may_use_vendor(entry, *asked_);
    std::vector<registry::contender_ptr> contenders;
    for (const std::string& name : asked_->algorithms) {
      const bool vendors_all = vendors && same_name(name, concat(entry.vendors.prefix, ":all"));
      std::vector<registry::contender_ptr> found =
          registry::names_schedule(name) ? schedule_for(name, entry) : names.called(name, vendors);
      const bool all = found.empty() && (vendors_all || same_name(name, "all"));
      if (all) found = vendors_all ? names.named(entry.vendors.list(false)) : names.all(vendors, false);
      for (const registry::contender_ptr& e : found) {
        const auto same_label = [&](const registry::contender_ptr& earlier) {
          return earlier->label == e->label;
        };
        if (!all || std::none_of(contenders.begin(), contenders.end(), same_label)) contenders.push_back(e);
      }
      if (!found.empty()) runs_in_[name].insert(sweep_name(entry));
    }
    return contenders;
  }

  static std::vector<registry::contender_ptr> schedule_for(const std::string& path,
                                                           const registry::registration& entry) {
    const registry::contender_ptr found = registry::schedule_source::get().contender(path, entry);
    if (!found) return {};
    return {found};
  }

  static std::string sweep_name(const registry::registration& entry) {
    return concat(entry.collective.name, " on ", entry.transport->name);
  }

  /// Refuses an algorithm that runs nowhere, and notes the collectives and transports that lack it.
  void account_for(const std::string& algorithm, const std::vector<selected_sweep>& chosen) {
    const std::set<std::string>& sweeps = runs_in_[algorithm];
    if (sweeps.empty() && registry::names_schedule(algorithm))
      throw usage_error(concat(algorithm, " is a schedule for ",
                               registry::schedule_source::get().collective(algorithm),
                               ", and this run does not have that on a transport that runs schedules"));
    if (sweeps.empty()) throw unknown_name("algorithm", algorithm, valid_algorithms(chosen));
    for (const selected_sweep& s : chosen) {
      if (!sweeps.contains(sweep_name(*s.entry)))
        add_once(notes_, concat(sweep_name(*s.entry), " has no algorithm ", algorithm));
    }
  }

  [[nodiscard]] std::vector<std::string> valid_algorithms(const std::vector<selected_sweep>& chosen) const {
    std::vector<std::string> valid;
    for (const selected_sweep& s : chosen) {
      for (const registry::contender_ptr& e : algorithm_names(*entries_, *s.entry).all(true, false))
        add_once(valid, e->label);
    }
    valid.emplace_back("all");
    return valid;
  }

  /// A registration that fixes the value keeps it, and stays out if others are asked for.
  template <std::equality_comparable T>
  static std::vector<T> values_for(std::optional<T> fixed, const std::vector<T>& asked, T usual) {
    if (asked.empty()) return {fixed.value_or(usual)};
    if (!fixed) return asked;
    return contains(asked, *fixed) ? std::vector<T>{*fixed} : std::vector<T>{};
  }

  [[nodiscard]] std::vector<datatype> types_for(const registry::collective_spec& collective) const {
    std::vector<datatype> types = asked_->types;
    for (const datatype_info& type : datatypes) {
      if (asked_->every_type) add_once(types, type.type);
    }
    return values_for(collective.type, collective.carries_data ? types : std::vector<datatype>{},
                      datatype::f32);
  }

  [[nodiscard]] std::vector<reduction> operators_for(const registry::collective_spec& collective) const {
    if (!collective.reduces) return {reduction::none};
    return values_for(
        collective.op,
        asked_->every_operator ? std::vector(reductions.begin(), reductions.end()) : asked_->operators,
        reduction::sum);
  }

  /// Any policy that the program knows can be put on any of its sweeps.
  [[nodiscard]] std::vector<registry::binding_spec> bindings_for(const registry::registration& entry) const {
    std::vector<registry::binding_spec> found;
    std::set<std::string> names;
    for (const std::string& item : asked_->bindings) {
      if (registry::binding_spec spec = binding_called(item, *entries_); names.insert(spec.name).second)
        found.push_back(std::move(spec));
    }
    return found.empty() ? entry.bindings : found;
  }

  const registry::registration_list* entries_;
  const selection_options* asked_;
  std::vector<std::string> notes_;
  std::map<std::string, std::set<std::string>> runs_in_;  ///< For each item of --algorithm.
};

/// `arguments` tells the options that were given, since those that no selected case follows are refused.
inline sweep_selection select_sweeps(const registry::registration_list& entries,
                                     const selection_options& asked, const std::vector<argument>& arguments) {
  sweep_selection chosen = selector(entries, asked).select();
  for (const selected_sweep& sweep : chosen.sweeps) require_readable(sweep.inputs, sweep.types);
  ignored_options(chosen.sweeps, asked, arguments).refuse();
  return chosen;
}

}  // namespace collbench::detail::plan
