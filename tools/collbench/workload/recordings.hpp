// A recording from a file of any of the kinds that `collbench workload` reads.
#pragma once

#include <collbench/detail/util/shell.hpp>
#include <collbench/detail/util/text_file.hpp>
#include <memory>

#include "workload/aicb_file.hpp"
#include "workload/nccl_log.hpp"
#include "workload/torch_trace.hpp"

namespace collbench::detail {

/// Hands over each line, without its end. Its refusal gets the line's number.
template <std::invocable<const std::string&> Take>
void read_lines(std::FILE* file, Take take) {
  std::string line;
  std::size_t number = 1;
  for (int c = 0, before = 0; c != EOF; before = c) {
    c = getc_unlocked(file);
    try {
      if (c != '\n' && c != '\r' && c != EOF) {
        if (line.size() == 16_MiB) throw usage_error("it is longer than the limit of 16 MiB");
        line += static_cast<char>(c);
      } else if (c != '\n' || before != '\r') {
        take(line);
        line.clear();
        ++number;
      }
    } catch (const usage_error& e) {
      throw usage_error(concat("line ", number, ": ", e.what()));
    }
  }
}

inline int peek(std::FILE* file) { return std::ungetc(std::getc(file), file); }

inline recording recording_in(std::FILE* file) {
  if (peek(file) == 0xFF || peek(file) == 0xFE) throw usage_error("it is UTF-16; save it as UTF-8");
  for (const int of_mark : {0xEF, 0xBB, 0xBF}) {
    if (peek(file) == of_mark) std::getc(file);
  }
  std::size_t empty_lines = 0;
  while (std::isspace(peek(file)) != 0) empty_lines += std::getc(file) == '\n' ? 1U : 0U;
  const bool is_json = peek(file) == '{';
  // They count in the numbers of lines. glibc takes back any number of characters.
  for (; empty_lines != 0; --empty_lines) std::ungetc('\n', file);
  if (is_json) return torch_trace::read(file);
  nccl_log log;
  std::optional<aicb_file> table;
  bool is_log = false;
  read_lines(file, [&](const std::string& line) {
    is_log = is_log || mentions(line, " NCCL INFO ");
    if (table) {
      table->read(with_plain_spaces(line));
    } else if (is_log) {
      log.read(line);
    } else if (mentions(line, "\"traceEvents\"")) {
      throw usage_error("a trace must start with its '{'; delete what comes before that");
    } else if (aicb_file::is_header(line)) {
      table.emplace(with_plain_spaces(line));
    }
  });
  return table ? std::move(*table).finish() : std::move(log).finish();
}

/// PyTorch compresses its traces, which gzip unpacks here.
inline recording read_recording(const std::string& path) {
  using owned_file = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  const owned_file file(std::fopen(path.c_str(), "rbe"), std::fclose);
  const auto require_readable = [&] {
    if (!file || std::ferror(file.get()) != 0)
      throw usage_error(concat("cannot read it: ", std::strerror(errno)));
  };
  try {
    require_readable();
    if (peek(file.get()) != 0x1F) {
      recording found = recording_in(file.get());
      require_readable();
      return found;
    }
    owned_file unpacked(popen(concat("gzip -dc < ", shell_word(path)).c_str(), "re"), pclose);
    recording found = unpacked ? recording_in(unpacked.get()) : recording{};
    if (!unpacked || pclose(unpacked.release()) != 0) throw usage_error("gzip could not unpack it");
    return found;
  } catch (const usage_error& e) {
    throw usage_error(concat(path, std::string_view(e.what()).starts_with("line ") ? ", " : ": ", e.what()));
  }
}

}  // namespace collbench::detail
