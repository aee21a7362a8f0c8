// What an algorithm's calls leave behind on one rank: its counters, its phases and its steps.
#pragma once

#include <algorithm>
#include <array>
#include <collbench/core/transport.hpp>
#include <collbench/detail/util/clock.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>
#include <cstdint>

namespace collbench::detail {

inline constexpr std::size_t most_counters = 64;
inline constexpr std::size_t longest_counter_name = 63;

/// One direction of an exchange.
struct messages {
  std::size_t count = 0;
  std::size_t bytes = 0;
  int first_peer = 0;
};

/// A call, a phase or a step on a timeline. It travels between ranks as bytes.
struct timeline_span {
  enum class kind : std::uint8_t { call, phase, step };

  std::array<char, longest_counter_name + 1> name{};
  kind of = kind::call;
  int rank = 0;
  clock::duration start{};
  clock::duration end{};
  std::size_t bytes = 0;  ///< Of a copy or a reduction.
  messages sent{};
  messages received{};
  std::size_t left_out = 0;  ///< Of a call's spans, for lack of room.
};

class call_recorder {
 public:
  struct counter {
    std::string name;
    bool is_phase = false;
    double value = 0;  ///< Since restart(); seconds for a phase.
    int open = 0;      ///< Scopes of this phase. Only the outermost counts.
  };

  static constexpr std::size_t no_span = SIZE_MAX;

  /// Steps are looked at only while this is set, which it never is in a sample.
  bool watches_steps = false;
  std::size_t room_for_spans = 0;

  std::size_t calls = 0;  ///< Since restart(). The replay of a graph makes none.
  std::vector<counter> counters;
  messages sent;
  std::vector<timeline_span> spans;  ///< Their times count from the clock's epoch.
  std::size_t spans_left_out = 0;
  int returned_error = 0;  ///< By an existing function. It stays until it is taken.

  /// For a comm that collbench did not make.
  static call_recorder& unread() {
    static call_recorder recorder;
    return recorder;
  }

  void restart() {
    for (counter& each : counters) each.value = 0;
    calls = 0;
    sent = {};
    spans.clear();
    spans_left_out = 0;
  }

  [[nodiscard]] std::size_t index_of(std::string_view name, bool is_phase) {
    for (std::size_t i = 0; i < counters.size(); ++i) {
      if (counters[i].is_phase == is_phase && counters[i].name == name) return i;
    }
    return add_counter(name, is_phase);
  }

  [[gnu::cold, gnu::noinline]] std::size_t open_span(timeline_span::kind of, std::string_view name,
                                                     std::size_t bytes = 0,
                                                     std::span<const transfer> step = {}) {
    timeline_span span{.of = of, .bytes = bytes};
    for (const transfer& t : step) {
      messages& way = t.sends ? span.sent : span.received;
      if (way.count++ == 0) way.first_peer = t.peer;
      way.bytes += t.bytes;
    }
    sent.count += span.sent.count;
    sent.bytes += span.sent.bytes;
    if (spans.size() >= room_for_spans) {
      ++spans_left_out;
      return no_span;
    }
    name.copy(span.name.data(), longest_counter_name);
    spans.push_back(span);
    spans.back().start = clock::now().time_since_epoch();
    return spans.size() - 1;
  }

  [[gnu::cold, gnu::noinline]] void close_span(std::size_t index) {
    if (index < spans.size()) spans[index].end = clock::now().time_since_epoch();
  }

 private:
  [[gnu::cold, gnu::noinline]] std::size_t add_counter(std::string_view name, bool is_phase) {
    if (name.empty() || name.size() > longest_counter_name ||
        std::any_of(name.begin(), name.end(),
                    [](unsigned char c) { return c < ' ' || c == ':' || c == 127; }))
      throw error(concat("a counter or a phase needs a name of 1 to ", longest_counter_name,
                         " bytes, without a colon or control characters"));
    if (counters.size() == most_counters)
      throw error(concat("an algorithm may have ", most_counters, " counters and phases, and '", name,
                         "' is one more"));
    counters.push_back({std::string(name), is_phase});
    return counters.size() - 1;
  }
};

/// Lasts for one step, or for one phase.
class span_scope {
 public:
  [[gnu::always_inline]] span_scope(call_recorder& recorder, timeline_span::kind of, std::string_view name,
                                    std::size_t bytes = 0, std::span<const transfer> step = {})
      : recorder_(&recorder) {
    if (recorder.watches_steps) index_ = recorder.open_span(of, name, bytes, step);
  }
  span_scope(const span_scope&) = delete;
  span_scope& operator=(const span_scope&) = delete;
  [[gnu::always_inline]] ~span_scope() {
    if (index_ != call_recorder::no_span) recorder_->close_span(index_);
  }

 private:
  call_recorder* recorder_;
  std::size_t index_ = call_recorder::no_span;
};

/// What comm::phase returns.
class phase_scope {
 public:
  phase_scope(call_recorder& recorder, std::string_view name)
      : recorder_(&recorder),
        index_(recorder.index_of(name, true)),
        span_(recorder, timeline_span::kind::phase, name),
        start_(clock::now()) {
    ++recorder.counters[index_].open;
  }
  phase_scope(const phase_scope&) = delete;
  phase_scope& operator=(const phase_scope&) = delete;
  ~phase_scope() {
    call_recorder::counter& phase = recorder_->counters[index_];
    if (--phase.open == 0) phase.value += seconds_since(start_);
  }

 private:
  call_recorder* recorder_;
  std::size_t index_;
  span_scope span_;
  clock::time_point start_;
};

}  // namespace collbench::detail
