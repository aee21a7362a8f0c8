#pragma once

#include <concepts>
#include <nlohmann/json.hpp>

namespace collbench::detail {

/// Reads a JSON object whose member `list` may be long. Each of that list's objects goes to `take` and is let
/// go. The other members arrive in `others`, where they stay if the text turns out to be cut short.
template <std::invocable<const nlohmann::json&> Take>
void stream_json(std::string_view text, std::string_view list, nlohmann::json& others, Take take) {
  using event = nlohmann::json::parse_event_t;
  std::string member;
  const auto keep = [&](int depth, event what, nlohmann::json& value) {
    if (depth == 1 && what == event::key) member = value;
    const bool whole = what == event::object_end || what == event::array_end || what == event::value;
    if (depth == 1 && whole) others[member] = value;
    if (depth != 2 || what != event::object_end || member != list) return true;
    take(value);
    return false;
  };
  const nlohmann::json rest = nlohmann::json::parse(text, keep);
}

}  // namespace collbench::detail
