// Which registrations the options ask for, and with which algorithms, types and operators.
#pragma once

#include <collbench/binding/inherit.hpp>
#include <collbench/fixture/registry.hpp>
#include <collbench/runner/policy_choices.hpp>
#include <collbench/runner/transport_choices.hpp>
#include <collbench/runner/values.hpp>
#include <collbench/topology/world.hpp>
#include <functional>
#include <set>

namespace collbench::detail {

struct selected {
  const registration* entry;
  std::vector<entrant_ptr> entrants{};
  std::vector<entrant_ptr> overlapping{};  ///< The same, unless the default has a nonblocking form.
  std::vector<datatype> types{};
  std::vector<reduction> operators{};

  std::vector<binding_spec> bindings{};
};

inline bool names_collective(std::string_view given, std::string_view name) {
  return same_name(given, name) || same_name(given, "all") ||
         (name == "broadcast" && same_name(given, "bcast")) ||
         (name == "reduce_scatter" && same_name(given, "reduce_scatter_block"));
}

/// Whether the run may use a vendor's algorithm, which its library must be told before MPI starts.
inline bool may_use_vendor(const registration& entry, const options& o) {
  if (entry.vendors.list == nullptr) return false;
  const auto names_one = [&](const std::string& name) {
    return same_name(name, "all") || plain_name(name).starts_with(concat(entry.vendors.prefix, ":"));
  };
  return std::any_of(o.algorithms.begin(), o.algorithms.end(), names_one) ||
         std::any_of(entry.chosen.begin(), entry.chosen.end(),
                     [](const entrant_ptr& e) { return e->is_vendor; });
}

class selector {
 public:
  selector(const registry& entries, const options& o, std::vector<std::string>& notes)
      : entries_(&entries), o_(&o), notes_(&notes) {}

  /// In the order in which collectives, then transports, were named.
  std::vector<selected> select() {
    std::vector<selected> chosen;
    for (const auto& [entry, variants] : named_registrations()) {
      const std::vector<entrant_ptr> entrants = entrants_for(*entry);
      chosen.push_back({.entry = entry,
                        .entrants = configured(entrants, variants),
                        .overlapping = configured(for_overlap(*entry, entrants), variants),
                        .types = types_for(entry->collective),
                        .operators = operators_for(entry->collective),
                        .bindings = bindings_for(*entry)});
    }
    for (const std::string& name : o_->algorithms) {
      if (!contains(used_algorithms_, name)) throw unknown_name("algorithm", name, valid_algorithms(chosen));
    }
    for (const datatype type : o_->types) {
      require_taken(chosen, concat("-d ", info(type).name), [type](const selected& s) {
        return contains(s.types, type) || !s.entry->collective.carries_data;
      });
    }
    for (const reduction op : o_->operators) {
      require_taken(chosen, concat("-o ", name_of(op)), [op](const selected& s) {
        return contains(s.operators, op) || !s.entry->collective.reduces;
      });
    }
    return chosen;
  }

 private:
  struct named_registration {
    const registration* entry;
    std::vector<settings> variants;
  };

  [[nodiscard]] std::vector<named_registration> named_registrations() const {
    const std::vector<std::string> collectives = collective_names(*entries_);
    const std::vector<transport_choice> transports = transport_choices(*entries_, *o_);
    std::vector<named_registration> named;
    std::set<std::pair<const registration*, const transport_choice*>> seen;
    for (const std::string& name : o_->collectives.empty() ? collectives : o_->collectives) {
      if (std::none_of(collectives.begin(), collectives.end(),
                       [&](const std::string& c) { return names_collective(name, c); }))
        throw unknown_name("collective", name, collectives);
      for (const transport_choice& transport : transports) {
        for (const auto& entry : *entries_) {
          if (!names_collective(name, entry->collective.name) || !transport.admits(*entry) ||
              !seen.emplace(entry.get(), &transport).second)
            continue;
          named.push_back({entry.get(), transport.options.empty()
                                            ? entry->variants
                                            : std::vector<settings>{transport.options}});
        }
      }
    }
    return named;
  }

  static std::vector<entrant_ptr> configured(const std::vector<entrant_ptr>& entrants,
                                             const std::vector<settings>& variants) {
    if (variants.empty()) return entrants;
    std::vector<entrant_ptr> all;
    for (const settings& variant : variants) {
      for (const entrant_ptr& e : entrants) {
        const std::shared_ptr<entrant> copy = e->with({});
        copy->options = variant;
        all.push_back(copy);
      }
    }
    return all;
  }

  [[nodiscard]] std::vector<entrant_ptr> for_overlap(const registration& entry,
                                                     const std::vector<entrant_ptr>& usual) const {
    const std::vector<entrant_ptr> split_phase = called("nonblocking", entry.offered);
    return o_->algorithms.empty() && entry.chosen.empty() && !split_phase.empty() ? split_phase : usual;
  }

  /// Everything that --algorithm can name here, the registration's own first.
  [[nodiscard]] static std::vector<entrant_ptr> candidates(const registration& entry, bool vendors,
                                                           bool variations) {
    std::vector<entrant_ptr> all = entry.chosen;
    std::vector<entrant_ptr> others = entry.offered;
    if (vendors && entry.vendors.list != nullptr) {
      for (const entrant_ptr& e : entry.vendors.list(variations)) others.push_back(e);
    }
    for (const entrant_ptr& other : others) {
      if (std::none_of(all.begin(), all.end(),
                       [&](const entrant_ptr& e) { return e->algorithm == other->algorithm; }))
        all.push_back(other);
    }
    return all;
  }

  [[nodiscard]] static std::vector<entrant_ptr> called(const std::string& name,
                                                       const std::vector<entrant_ptr>& known) {
    std::vector<entrant_ptr> family;
    const std::vector<std::string> parts = split(name, ':');
    for (const entrant_ptr& e : known) {
      if (same_name(e->label, name)) return {e};
      if (same_name(e->algorithm, parts[0])) family.push_back(e);
    }
    if (family.empty() || parts.size() == 1) return family;
    return {family.front()->with(std::span(parts).subspan(1))};
  }

  static void require_known_vendors(const registration& entry) {
    for (const entrant_ptr& e : entry.chosen) {
      if (!e->is_vendor) continue;
      std::vector<std::string> valid;
      for (const entrant_ptr& known : entry.vendors.list(true)) valid.push_back(known->label);
      if (!contains(valid, e->label))
        throw unknown_name("vendor's algorithm", e->label,
                           valid.empty() ? std::vector<std::string>{"none"} : valid);
    }
  }

  std::vector<entrant_ptr> entrants_for(const registration& entry) {
    require_known_vendors(entry);
    if (o_->algorithms.empty())
      return entry.chosen.empty() ? std::vector{entry.offered.front()} : entry.chosen;
    const bool vendors = may_use_vendor(entry, *o_);
    std::vector<entrant_ptr> entrants;
    for (const std::string& name : o_->algorithms) {
      const bool vendors_all = vendors && same_name(name, concat(entry.vendors.prefix, ":all"));
      const bool all = vendors_all || same_name(name, "all");
      const std::vector<entrant_ptr> found = vendors_all ? entry.vendors.list(false)
                                             : all       ? candidates(entry, vendors, false)
                                                         : called(name, candidates(entry, vendors, true));
      for (const entrant_ptr& e : found) {
        const auto same_label = [&](const entrant_ptr& earlier) { return earlier->label == e->label; };
        if (!all || std::none_of(entrants.begin(), entrants.end(), same_label)) entrants.push_back(e);
      }
      if (found.empty()) {
        add_once(*notes_,
                 concat(entry.collective.name, " on ", entry.transport->name, " has no algorithm ", name));
      } else {
        add_once(used_algorithms_, name);
      }
    }
    return entrants;
  }

  static std::vector<std::string> valid_algorithms(const std::vector<selected>& chosen) {
    std::vector<std::string> valid;
    for (const selected& s : chosen) {
      for (const entrant_ptr& e : candidates(*s.entry, true, false)) add_once(valid, e->label);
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

  [[nodiscard]] std::vector<datatype> types_for(const collective_spec& collective) const {
    std::vector<datatype> asked = o_->types;
    for (const datatype_info& type : datatypes) {
      if (o_->every_type) add_once(asked, type.type);
    }
    return values_for(collective.type, collective.carries_data ? asked : std::vector<datatype>{},
                      datatype::f32);
  }

  [[nodiscard]] std::vector<reduction> operators_for(const collective_spec& collective) const {
    if (!collective.reduces) return {reduction::none};
    return values_for(collective.op,
                      o_->every_operator ? std::vector(reductions.begin(), reductions.end()) : o_->operators,
                      reduction::sum);
  }

  static void require_taken(const std::vector<selected>& chosen, const std::string& option,
                            const std::function<bool(const selected&)>& takes) {
    if (std::any_of(chosen.begin(), chosen.end(), takes)) return;
    std::vector<std::string> fixed;
    for (const selected& s : chosen) {
      const collective_spec& c = s.entry->collective;
      add_once(fixed, concat(c.name, c.type ? concat(" ", info(*c.type).name) : "",
                             c.op && c.reduces ? concat(" ", name_of(*c.op)) : ""));
    }
    throw usage_error(concat(option, ": this program registers only ", join(fixed),
                             "; a collective written as all_reduce<> takes -d and -o"));
  }

  /// Any policy that the program knows can be put on any of its sweeps.
  [[nodiscard]] std::vector<binding_spec> bindings_for(const registration& entry) const {
    std::vector<binding_spec> found;
    for (const std::string& item : o_->bindings) {
      if (binding_spec spec = binding_called(item, *entries_); !has_policy(found, spec.name))
        found.push_back(std::move(spec));
    }
    return found.empty() ? entry.bindings : found;
  }

  const registry* entries_;
  const options* o_;
  std::vector<std::string>* notes_;
  std::vector<std::string> used_algorithms_;
};

}  // namespace collbench::detail
