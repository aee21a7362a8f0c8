// Turns a result into the fields of a row and back, by the table of columns and with the users' counters.
#pragma once

#include <collbench/detail/model/columns.hpp>
#include <collbench/detail/model/migration.hpp>
#include <collbench/detail/util/json_stream.hpp>

namespace collbench::detail::model {

/// Refuses a name that a row has for something else.
inline void set_counter(result& r, const std::string& name, double value) {
  if (name.empty() || as_one_line(name) != name)
    throw usage_error("a counter needs a name without control characters");
  for (const result_column& each : result_columns()) {
    if (each.name == name)
      throw usage_error(concat("a counter cannot be called '", name, "', because a row has such a field"));
  }
  r.user_counters[name] = value;
}

/// JSON has no NaN or infinity, so a field with such a value is left out.
inline void put_field(nlohmann::json& row, std::string_view name, nlohmann::json value) {
  if (!value.is_null() && (!value.is_number_float() || std::isfinite(value.get<double>())))
    row[std::string(name)] = std::move(value);
}

inline void put_fields(nlohmann::json& row, const result& r, column_kind kind) {
  for (const result_column& each : result_columns()) {
    if (each.kind == kind && each.write != nullptr) put_field(row, each.name, each.write(r));
  }
}

inline void put_counters(nlohmann::json& row, const counter_values& counters) {
  row.erase("counters");
  for (const auto& [name, value] : counters) {
    put_field(row, name, value);
    if (row.contains(name)) row["counters"].push_back(name);
  }
}

/// All that a file holds of a result, with its time in seconds.
inline nlohmann::json row_of(const result& r) {
  nlohmann::json row;
  put_fields(row, r, column_kind::key);
  put_fields(row, r, column_kind::event);
  row["bytes"] = static_cast<double>(r.key.bytes);
  if (r.ended != case_status::measured) return row;
  put_fields(row, r, column_kind::counter);
  put_fields(row, r, column_kind::measured);
  put_counters(row, r.user_counters);
  return row;
}

/// With the users' counters, in bytes, seconds and bytes a second.
inline std::vector<std::pair<std::string, double>> counters_of(const result& r) {
  std::vector<std::pair<std::string, double>> named;
  for (const result_column& each : result_columns()) {
    if (each.kind != column_kind::counter) continue;
    if (const nlohmann::json value = each.write(r); !value.is_null())
      named.emplace_back(each.name, value.get<double>());
  }
  named.insert(named.end(), r.user_counters.begin(), r.user_counters.end());
  return named;
}

/// Those of the table, beside `bytes` and `ranks`.
inline std::vector<std::string> counter_names() {
  std::vector<std::string> names;
  for (const result_column& each : result_columns()) {
    if (each.kind == column_kind::counter && each.name != "bytes" && each.name != "ranks")
      names.emplace_back(each.name);
  }
  return names;
}

inline result read_fields(const nlohmann::json& row, bool from_file) {
  result r;
  for (const result_column& each : result_columns()) {
    if (each.read == nullptr ||
        (from_file && (each.kind == column_kind::relayed || !each.is_read_from_files)))
      continue;
    if (const auto found = row.find(std::string(each.name)); found != row.end()) each.read(r, *found, row);
  }
  if (const auto names = row.find("counters"); names != row.end()) {
    for (const nlohmann::json& name : *names) set_counter(r, name, row.at(name.get<std::string>()));
  }
  return r;
}

/// Of a row in a results file, measured or wrong.
inline result stored_result(const nlohmann::json& row) {
  const std::string name = row.at("run_name");
  const bool wrong = row.value("error_occurred", false);
  const bool has_key = row.contains("collective") && row["collective"].is_string();
  result r = wrong && !has_key ? result{.reason = row.value("error_message", "")} : read_fields(row, true);
  r.key.bytes = r.bytes;
  if (!has_key) r.key = key_from_name(name).value_or(case_key{});
  if (wrong) {
    r.ended = case_status::wrong;
    return r;
  }
  for (const result_column& each : result_columns()) {
    if (each.is_required) static_cast<void>(row.at(std::string(each.name)));
  }
  if (!(r.time() > 0)) throw usage_error(concat("the time of ", name, " is not positive"));
  if (!std::all_of(r.launch_times.begin(), r.launch_times.end(), [](double time) { return time > 0; }))
    throw usage_error(concat("a launch's time of ", name, " is not positive"));
  if (!r.launch_times.empty()) r.estimate.time.samples = r.launch_times.size();
  return r;
}

/// Names need not be UTF-8, but JSON must be.
inline std::string json_text(const nlohmann::json& value, int indent = -1) {
  return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// All of a result but its raw samples and its timeline, for another rank.
inline std::string relay_text(const result& r) {
  nlohmann::json row = row_of(r);
  put_fields(row, r, column_kind::relayed);
  return json_text(row);
}

inline result relayed_result(std::string_view text) {
  return read_fields(parse_json(text, "a relayed result"), false);
}

}  // namespace collbench::detail::model
