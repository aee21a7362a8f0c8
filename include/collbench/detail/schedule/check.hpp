// From the text of a schedule to its rounds, if it is right in every placement that it claims.
#pragma once

#include <collbench/detail/schedule/races.hpp>
#include <collbench/detail/schedule/read_xml.hpp>
#include <collbench/detail/schedule/round_builder.hpp>

namespace collbench::detail::schedule {

inline placed_rounds check_placement(const program& p, const step_order& order, placement place) {
  try {
    const cell_map cells(p, place);
    require_sound_operands(p, cells);
    const symbolic_run run(p, order, cells);
    race_finder::require_none(p, order, cells, run.accesses());
    const std::size_t root = run.root();
    run.require_right_result(root);
    return round_builder::build(p, order, cells, root);
  } catch (const wrong_schedule& e) {
    throw wrong_schedule(concat(placement_words(place), ", ", e.what()));
  }
}

/// Throws usage_error if the text is no schedule, and wrong_schedule if it is a wrong one.
inline checked_schedule check_schedule(const std::string& path, std::string_view text) {
  try {
    const program p = xml_reader::read(text);
    const step_order order(p);
    checked_schedule checked{static_cast<const scope&>(p)};
    for (const placement place : p.placements) checked.forms.push_back(check_placement(p, order, place));
    return checked;
  } catch (const wrong_schedule& e) {
    throw wrong_schedule(concat(path, " is wrong: ", e.what()));
  } catch (const usage_error& e) {
    throw usage_error(concat(path, ": ", e.what()));
  }
}

}  // namespace collbench::detail::schedule
