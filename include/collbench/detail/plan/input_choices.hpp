// From --inputs to the sources of values, and which of them a case can have.
#pragma once

#include <collbench/detail/plan/options.hpp>
#include <collbench/detail/registry/registry.hpp>
#include <collbench/detail/util/text_file.hpp>
#include <collbench/detail/util/values.hpp>
#include <collbench/detail/validate/input_file.hpp>
#include <collbench/detail/validate/input_sources.hpp>

namespace collbench::detail::plan {

inline std::string read_input_file(const std::string& path) {
  try {
    return read_text_file(path, 1_GiB);
  } catch (const usage_error& e) {
    throw usage_error(concat("--inputs: ", e.what()));
  }
}

inline double parse_input_parameter(const std::string& text) {
  const bool negative = text.starts_with('-');
  const double magnitude =
      parse_amount(text.substr(negative || text.starts_with('+') ? 1 : 0), '\0', "a number");
  if (magnitude != 0 && (magnitude < 1e-100 || magnitude > 1e100))
    throw usage_error(concat("'", text, "' is not 0, or from 1e-100 to 1e100 in magnitude"));
  return negative ? -magnitude : magnitude;
}

/// Null if `parts`, an item cut at its colons, names no distribution.
inline registry::input_source_ptr distribution_called(const std::vector<std::string>& parts) {
  const auto parameter = [&](std::size_t i, double usual) {
    return i < parts.size() ? parse_input_parameter(trimmed(parts[i])) : usual;
  };
  if (same_name(parts[0], "normal")) {
    if (parts.size() > 2 || parameter(1, 1) <= 0)
      throw usage_error("write normal, or normal:SIGMA with a SIGMA above 0");
    return validate::normal_inputs(parameter(1, 1));
  }
  if (same_name(parts[0], "uniform")) {
    if ((parts.size() != 1 && parts.size() != 3) || parameter(1, -1) >= parameter(2, 1))
      throw usage_error("write uniform, or uniform:LOW:HIGH with LOW below HIGH");
    return validate::uniform_inputs(parameter(1, -1), parameter(2, 1));
  }
  if (same_name(parts[0], "sparse")) {
    if (parts.size() != 2 || parameter(1, 0) <= 0 || parameter(1, 0) > 1)
      throw usage_error("write sparse:DENSITY, with a DENSITY above 0 and at most 1, such as sparse:0.01");
    return validate::sparse_inputs(parameter(1, 0));
  }
  return parts.size() == 1 && same_name(parts[0], "zeros") ? validate::zero_inputs() : nullptr;
}

/// What is neither built in nor a path is the name of a program's generator, which planning looks up.
inline input_choice parse_inputs(const std::string& text) {
  if (same_name(text, "exact")) return {.name = "exact"};
  if (const registry::input_source_ptr source = distribution_called(split(text, ':')))
    return {.name = source->name, .source = source};
  if (!text.starts_with("file:") && text.find_first_of("./") == std::string::npos) return {.name = text};
  const std::string path = text.substr(text.starts_with("file:") ? 5 : 0);
  if (path.empty()) throw usage_error("a path is missing after file:");
  return {.name = validate::name_of_input_file(path), .path = path};
}

inline void add_inputs(std::vector<input_choice>& choices, const input_choice& choice) {
  for (const input_choice& earlier : choices) {
    if (earlier.name != choice.name) continue;
    if (earlier.path == choice.path) return;
    throw usage_error(
        concat(earlier.path, " and ", choice.path, " would both be called ", choice.name, "; rename one"));
  }
  choices.push_back(choice);
}

/// The generators of all registrations, each name once. Any of them can be put on any sweep.
inline std::vector<registry::input_source_ptr> generators_of(const registry::registration_list& entries) {
  std::vector<registry::input_source_ptr> all;
  std::vector<std::string> names{"exact", "normal", "uniform", "sparse", "zeros", "file"};
  for (const auto& entry : entries) {
    for (const registry::input_source_ptr& source : entry->inputs) {
      if (source->name.empty() || source->name.find_first_of(".,:/") != std::string::npos)
        throw usage_error(
            concat("the name of inputs, '", source->name, "', must not be empty or hold any of . , : /"));
      const auto same = [&](const registry::input_source_ptr& earlier) {
        return earlier->name == source->name;
      };
      if (const auto earlier = std::find_if(all.begin(), all.end(), same); earlier != all.end()) {
        if (source->generator != nullptr && (*earlier)->generator == source->generator) continue;
      }
      if (contains(names, plain_name(source->name)))
        throw usage_error(concat("two kinds of inputs are called ", source->name, "; rename one"));
      names.push_back(plain_name(source->name));
      all.push_back(source);
    }
  }
  return all;
}

/// What the options or the registration ask for. Empty leaves the choice to default_inputs().
inline std::vector<registry::input_source_ptr> inputs_for(const registry::registration& entry,
                                                          const registry::registration_list& entries,
                                                          const selection_options& asked) {
  const std::vector<registry::input_source_ptr> generators = generators_of(entries);
  std::vector<registry::input_source_ptr> sources;
  for (const input_choice& choice : asked.inputs) {
    registry::input_source_ptr source = choice.source;
    std::vector<std::string> valid{"exact",          "normal[:SIGMA]", "uniform[:LOW:HIGH]",
                                   "sparse:DENSITY", "zeros",          "file:PATH"};
    for (const registry::input_source_ptr& generator : generators) {
      if (same_name(generator->name, choice.name)) source = generator;
      valid.push_back(generator->name);
    }
    if (!source && choice.name != "exact") throw unknown_name("inputs", choice.name, valid);
    add_once(sources, source);
  }
  if (!entry.collective.carries_data) return {};
  return sources.empty() ? entry.inputs : sources;
}

/// Refuses a file that does not hold values of one of the types.
inline void require_readable(const std::vector<registry::input_source_ptr>& sources,
                             const std::vector<datatype>& types) {
  for (const registry::input_source_ptr& source : sources) {
    for (const datatype type : types) {
      if (source && source->length && info(type).is_float) source->length(type);
    }
  }
}

/// For a comparison in which a contender is `lossy`, or none is.
inline registry::input_source_ptr default_inputs(const registry::collective_spec& collective,
                                                 const shape& call, bool lossy) {
  if (!collective.carries_data || !info(call.type).is_float || (!lossy && collective.reference == nullptr))
    return nullptr;
  static const registry::input_source_ptr normal = validate::normal_inputs(1);
  return normal;
}

/// Why a contender with that tolerance cannot run the case on these inputs; empty if it can.
inline std::string refusal_of_inputs(const registry::input_source* inputs,
                                     const registry::collective_spec& collective, const shape& call,
                                     double tolerance) {
  if (!collective.carries_data) return {};
  if (collective.reference != nullptr && inputs == nullptr)
    return "a reference function needs a floating-point type, and real-valued inputs such as normal";
  if (!info(call.type).is_float && (inputs != nullptr || tolerance != 0))
    return inputs != nullptr ? "real-valued inputs need a floating-point type"
                             : "a tolerance needs a floating-point type";
  if (inputs == nullptr)
    return tolerance == 0 ? "" : "a lossy algorithm needs real-valued inputs, such as normal";
  if (!inputs->length) return {};
  const std::size_t share = inputs->length(call.type) / static_cast<std::size_t>(call.ranks);
  for (int rank = 0; rank < call.ranks && call.ranks >= collective.min_ranks; ++rank) {
    if (collective.buffers(call, rank).in > share)
      return concat("the file has ", share,
                    " values for each rank, and inputs may not repeat inside a buffer");
  }
  return {};
}

}  // namespace collbench::detail::plan
