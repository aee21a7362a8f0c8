// The calls of one rank, from a trace of PyTorch's profiler.
#pragma once

#include <collbench/detail/util/printable.hpp>
#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>

#include "workload/recording.hpp"

namespace collbench::detail {

/// A handler for nlohmann's SAX parser, since a trace can be larger than the memory.
class torch_trace {
 public:
  static recording read(std::FILE* file) {
    torch_trace trace;
    nlohmann::json::sax_parse(file, &trace);
    return trace.finish();
  }

  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return true; }
  bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) { return number(value); }

  bool string(const std::string& value) {
    if (in_event("cat")) event_.category = value;
    if (in_event("name")) event_.starts_step = value.starts_with("ProfilerStep#");
    if (in_arguments("Collective name")) event_.collective = value;
    if (in_arguments("dtype")) event_.type = value;
    if (in_arguments("In split size") || in_arguments("Out split size"))
      event_.has_splits = event_.has_splits || value != "[]";
    if (in_arguments("Process Group Ranks")) event_.members = value;
    return true;
  }

  bool key(const std::string& name) {
    if (depth_ == 1) in_events_ = name == "traceEvents";
    if (depth_ == event_depth) in_args_ = name == "args";
    key_ = name;
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    if (++depth_ == event_depth && in_events_) event_ = {};
    return true;
  }

  bool end_object() {
    if (depth_-- != event_depth || !in_events_) return true;
    ++events_;
    try {
      take_event();
    } catch (const usage_error& e) {
      throw usage_error(concat("event ", events_, " of traceEvents: ", e.what()));
    }
    return true;
  }

  bool start_array(std::size_t /*size*/) { return ++depth_ != 0; }
  bool end_array() { return depth_-- != 0; }

  /// The message has the line.
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& e) {
    const std::string what = e.what();
    throw usage_error(as_one_line(what.substr(what.find(' ') + 1, 300)));
  }

 private:
  static constexpr std::size_t event_depth = 3;

  struct event {
    std::string category;
    std::string collective;
    std::string type;
    std::string members;
    double start = -1;
    double in = -1;
    double out = -1;
    double ranks = 0;
    double stride = 0;
    bool starts_step = false;
    bool has_splits = false;
  };

  /// A call appears as an operator on the CPU, and again as a kernel.
  struct appearances {
    /// By their start, since a trace lists them thread by thread.
    std::multimap<double, recorded_call> calls;
    std::map<std::string, std::size_t> left_out;
  };

  [[nodiscard]] bool in_event(std::string_view name) const { return depth_ == event_depth && key_ == name; }
  [[nodiscard]] bool in_arguments(std::string_view name) const {
    return depth_ == event_depth + 1 && in_args_ && key_ == name;
  }

  bool number(double value) {
    if (in_event("ts")) event_.start = value;
    if (in_arguments("In msg nelems")) event_.in = value;
    if (in_arguments("Out msg nelems")) event_.out = value;
    if (in_arguments("Group size")) event_.ranks = value;
    if (in_arguments("Global rank stride")) event_.stride = value;
    return true;
  }

  static std::size_t whole(double value, std::string_view name, double least, double most) {
    if (value < least || value > most) throw usage_error(concat("'", name, "' is missing or out of range"));
    return static_cast<std::size_t>(value);
  }

  /// The names are c10::ScalarType's.
  static datatype type_called(const std::string& name) {
    using enum datatype;
    for (const auto& [theirs, ours] :
         std::initializer_list<std::pair<std::string_view, datatype>>{{"Float", f32},
                                                                      {"BFloat16", bf16},
                                                                      {"Half", f16},
                                                                      {"Double", f64},
                                                                      {"Int", i32},
                                                                      {"Long", i64},
                                                                      {"Byte", u8},
                                                                      {"Bool", u8},
                                                                      {"Char", i8},
                                                                      {"UInt32", u32},
                                                                      {"UInt64", u64},
                                                                      {"Float8_e4m3fn", f8e4m3},
                                                                      {"Float8_e5m2", f8e5m2},
                                                                      {"Float8_e4m3fnuz", f8e4m3},
                                                                      {"Float8_e5m2fnuz", f8e5m2}}) {
      if (name == theirs) return ours;
    }
    throw usage_error(concat("unknown dtype '", as_one_line(name), "'"));
  }

  /// Older versions give only the ranks, as "[0, 2, 4]".
  [[nodiscard]] int stride() const {
    if (event_.stride >= 1 && event_.stride <= 1e6) return static_cast<int>(event_.stride);
    const std::vector<std::string> members = split(trimmed(event_.members, "[]"), ',');
    std::array<int, 2> ranks{};
    for (std::size_t i = 0; i < 2 && members.size() > 1; ++i) {
      const std::string rank = trimmed(members[i]);
      std::from_chars(rank.data(), rank.data() + rank.size(), ranks.at(i));
    }
    return ranks[0] >= 0 && ranks[1] > ranks[0] ? ranks[1] - ranks[0] : 1;
  }

  void take_event() {
    if (event_.starts_step && event_.category != "gpu_user_annotation") step_starts_.push_back(event_.start);
    const std::string& name = event_.collective;
    if (name.empty() || name == "wait" || name == "init") return;
    if (event_.category != "cpu_op" && event_.category != "kernel") return;
    appearances& list = event_.category == "kernel" ? kernels_ : operators_;
    recorded_call call{.collective = collective_in(name)};
    if (call.collective.empty()) {
      ++list.left_out[name == "send" || name == "recv" ? std::string(transfers_left_out)
                                                       : concat("calls named '", as_one_line(name), "'")];
      return;
    }
    if (event_.start < 0) throw usage_error("'ts' is missing");
    call.ranks = static_cast<int>(whole(event_.ranks, "Group size", 0, 1e6));
    call.stride = stride();
    if (call.collective != "barrier") {
      constexpr auto most = static_cast<double>(largest_size);
      const std::size_t in = whole(event_.in, "In msg nelems", 0, most);
      const std::size_t out = whole(event_.out, "Out msg nelems", 0, most);
      const datatype type = type_called(event_.type);
      call.type = type;
      call.bytes = bytes_of(std::max(in, out), info(type).width);
    }
    if (call.collective.find("reduce") != std::string_view::npos) call.op = reduction::sum;
    call.in_place = contains<std::string_view>({"all_reduce", "broadcast", "reduce"}, call.collective);
    has_splits_ = has_splits_ || event_.has_splits;
    list.calls.emplace(event_.start, call);
  }

  recording finish() {
    const appearances& list = operators_.calls.empty() ? kernels_ : operators_;
    std::sort(step_starts_.begin(), step_starts_.end());
    recording found;
    found.left_out = list.left_out;
    for (const auto& [start, call] : list.calls) {
      while (found.step_starts.size() < step_starts_.size() &&
             step_starts_[found.step_starts.size()] <= start)
        found.step_starts.push_back(found.calls.size());
      found.calls.push_back(call);
    }
    found.step_starts.resize(step_starts_.size(), found.calls.size());
    if (has_splits_) found.notes.emplace_back("an all-to-all with split sizes is written with equal blocks");
    return found;
  }

  std::size_t depth_ = 0;
  std::size_t events_ = 0;
  bool in_events_ = false;
  bool in_args_ = false;
  bool has_splits_ = false;
  std::string key_;
  event event_;
  appearances operators_;
  appearances kernels_;
  std::vector<double> step_starts_;
};

}  // namespace collbench::detail
