// --timeline: one call of each case in the Trace Event Format, with a process for each case and a thread for
// each rank.
#pragma once

#include <collbench/detail/model/row.hpp>
#include <collbench/detail/util/growing_file.hpp>

namespace collbench::detail::output {

class timeline_file {
 public:
  explicit timeline_file(const std::string& path) : file_(path, file_kind::timeline) {}

  void begin() {
    file_.append(R"({"collbench_timeline_format":1,"displayTimeUnit":"ns","traceEvents":[)", closing);
  }

  void add(const model::result& r) {
    if (r.timeline.empty()) return;
    std::string text = cases_++ == 0 ? "\n" : ",\n";
    text += name_event("process_name", cases_, model::marked_unless(r.validated, r.key.name()));
    for (const timeline_span& span : r.timeline) {
      // As on Linux, no two threads share a number, and none has that of another process.
      if (span.of == timeline_span::kind::call) {
        ++thread_;
        text += ",\n" + name_event("thread_name", thread_,
                                   concat("rank ", span.rank,
                                          r.timeline_is_of_queuing ? ", queuing for its GPU" : ""));
      }
      text += fmt::format(
          R"(,{}{{"ph":"X","pid":{},"tid":{},"cat":"{}","name":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
          '\n', cases_, thread_, std::array{"call", "phase", "step"}[static_cast<std::size_t>(span.of)],
          model::json_text(span.name.data()), 1e6 * seconds(span.start), 1e6 * seconds(span.end - span.start),
          arguments_of(span));
    }
    file_.append(text, closing);
  }

  void finish() { file_.finish(closing); }

 private:
  static constexpr std::string_view closing = "\n]}\n";

  [[nodiscard]] std::string name_event(std::string_view kind, std::size_t thread,
                                       const std::string& name) const {
    return concat(R"({"ph":"M","pid":)", cases_, R"(,"tid":)", thread, R"(,"name":")", kind,
                  R"(","args":{"name":)", model::json_text(name), "}}");
  }

  static std::string arguments_of(const timeline_span& span) {
    std::vector<std::string> fields;
    const auto add_messages = [&](const messages& all, const char* way, const char* peer) {
      if (all.count != 0)
        fields.push_back(concat("\"messages_", way, "\":", all.count, ",\"bytes_", way, "\":", all.bytes));
      if (all.count == 1) fields.push_back(concat("\"", peer, "\":", all.first_peer));
    };
    add_messages(span.sent, "sent", "to");
    add_messages(span.received, "received", "from");
    if (span.bytes != 0) fields.push_back(concat("\"bytes\":", span.bytes));
    if (span.left_out != 0) fields.push_back(concat("\"spans_left_out\":", span.left_out));
    return join(fields, ",");
  }

  growing_file file_;
  std::size_t cases_ = 0;
  std::size_t thread_ = 1'000'000;
};

}  // namespace collbench::detail::output
