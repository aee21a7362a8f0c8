// What rank 0 of a check and the process that launches it tell each other, so that a check can go on after a
// crash or a hang.
#pragma once

#include <collbench/detail/model/check_finding.hpp>
#include <collbench/detail/system/notes_folder.hpp>
#include <iomanip>
#include <sstream>

namespace collbench::detail::measure {

/// Both sides are one program, so the notes need no version.
class check_notes {
 public:
  /// A launch checks the contender of that number alone, or does one of these.
  static constexpr int check_all = -1;
  static constexpr int report = -2;

  explicit check_notes(const system::notes_folder& folder) : folder_(&folder) {}

  /// Before a launch. `known` are findings that it need not make again.
  void order(int task, const std::vector<model::check_finding>& known) const {
    folder_->write("task", concat(task));
    finish(known);
    folder_->write("end", "");
  }

  [[nodiscard]] int task() const { return number("task", check_all); }

  void set_contenders(std::size_t count) const { folder_->write("contenders", concat(count)); }
  [[nodiscard]] int contenders() const { return number("contenders", 0); }

  /// After the last case of a launch.
  void finish(const std::vector<model::check_finding>& findings) const {
    if (!folder_->exists()) return;
    folder_->write("findings", text_of(findings));
    folder_->write("case", "");
  }

  [[nodiscard]] std::vector<model::check_finding> findings() const { return read("findings"); }

  /// Leaves the finding for a launch that ends in this case, which the watchdog calls `name`.
  void enter_case(const model::check_finding& so_far, const std::string& words, const std::string& command,
                  const std::string& name) const {
    if (!folder_->exists()) return;
    model::check_finding failed = so_far;
    failed.fault = words;
    failed.command = command;
    folder_->write("case", text_of({failed}));
    folder_->write("name", name);
  }

  /// For the watchdog.
  void end(exit_status status, const std::string& reason) const {
    folder_->write("end", (status == exit_status::timeout ? "h" : "c") + reason);
  }

  /// After a launch: the finding of the case in which it ended, or none.
  [[nodiscard]] std::vector<model::check_finding> cut_short(int status) const {
    std::vector<model::check_finding> found = read("case");
    if (found.empty()) return found;
    const std::string end = folder_->read("end");
    const std::string name = folder_->read("name");
    std::string reason =
        end.empty() ? concat("a rank died, and the launch ended with status ", status) : end.substr(1);
    if (reason.starts_with(name + ": ")) reason.erase(0, name.size() + 2);
    if (const std::size_t at = reason.find(name); at != std::string::npos)
      reason.replace(at, name.size(), "this case");
    std::vector<std::string> lines = split(reason, '\n');
    for (std::string& line : lines) line = trimmed(line);
    found[0].fault += ": " + join(lines, "; ");
    found[0].kind = end.starts_with('h') ? model::failure::hang : model::failure::crash;
    return found;
  }

 private:
  [[nodiscard]] int number(std::string_view name, int absent) const {
    const std::string text = folder_->read(name);
    return text.empty() ? absent : std::stoi(text);
  }

  static int number_of(std::optional<bool> answer) {
    return answer.has_value() ? static_cast<int>(*answer) : -1;
  }

  static std::string text_of(const std::vector<model::check_finding>& findings) {
    std::ostringstream out;
    for (const model::check_finding& f : findings) {
      out << std::quoted(f.subject) << std::quoted(f.fault) << std::quoted(f.command) << f.contender << ' '
          << f.passed << ' ' << f.errors << ' ' << static_cast<int>(f.kind);
      for (const std::optional<bool> same :
           {f.values.same_on_every_rank, f.values.same_on_every_run, f.values.same_at_every_size})
        out << ' ' << number_of(same);
      for (const std::vector<std::string>* list :
           {&f.conditions, &f.skip_reasons, &f.values.special_values}) {
        out << ' ' << list->size();
        for (const std::string& item : *list) out << std::quoted(item);
      }
    }
    return out.str();
  }

  [[nodiscard]] std::vector<model::check_finding> read(std::string_view name) const {
    std::istringstream in(folder_->read(name));
    const auto next_number = [&in] {
      int value = 0;
      in >> value;
      return value;
    };
    std::vector<model::check_finding> findings;
    for (std::string subject; in >> std::quoted(subject);) {
      model::check_finding& f = findings.emplace_back();
      f.subject = subject;
      in >> std::quoted(f.fault) >> std::quoted(f.command) >> f.contender >> f.passed >> f.errors;
      f.kind = static_cast<model::failure>(next_number());
      for (std::optional<bool>* same :
           {&f.values.same_on_every_rank, &f.values.same_on_every_run, &f.values.same_at_every_size}) {
        if (const int answer = next_number(); answer >= 0) *same = answer != 0;
      }
      for (std::vector<std::string>* list : {&f.conditions, &f.skip_reasons, &f.values.special_values}) {
        list->resize(static_cast<std::size_t>(next_number()));
        for (std::string& item : *list) in >> std::quoted(item);
      }
    }
    return findings;
  }

  const system::notes_folder* folder_;
};

}  // namespace collbench::detail::measure
