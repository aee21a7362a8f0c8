// The MPI library's control variables. No other file calls MPI's tool interface.
#pragma once

#include <mpi.h>

#include <array>
#include <bit>
#include <collbench/detail/util/environment.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>

namespace collbench::detail {

#ifdef SMPI_HELPERS_H
// SimGrid's MPI has no tool interface.
inline bool mpi_tools_running() { return false; }
inline std::optional<std::string> mpi_parameter(const std::string& /*name*/) { return std::nullopt; }
inline std::vector<std::string> mpi_parameter_names() { return {}; }
#else
inline bool mpi_tools_running() {
  static const bool running = [] {
    // Open MPI loads all its components for this, and PSM's would take over the signals of a crash.
    const scoped_environment leave_signals("IPATH_NO_BACKTRACE", "1");
    int provided = 0;
    return MPI_T_init_thread(MPI_THREAD_SINGLE, &provided) == MPI_SUCCESS;
  }();
  return running;
}

struct control_variable_info {
  std::array<char, 256> name{};
  MPI_Datatype type{};
  MPI_T_enum values{};
  int scope = 0;

  [[nodiscard]] bool read(int index) {
    int length = static_cast<int>(name.size());
    int unused = 0;
    return MPI_T_cvar_get_info(index, name.data(), &length, &unused, &type, &values, nullptr, nullptr,
                               &unused, &scope) == MPI_SUCCESS;
  }
};

class control_variable {
 public:
  explicit control_variable(std::string name) : name_(std::move(name)) {
    int index = 0;
    if (!mpi_tools_running() || MPI_T_cvar_get_index(name_.c_str(), &index) != MPI_SUCCESS ||
        !info_.read(index) || MPI_T_cvar_handle_alloc(index, nullptr, &handle_, &length_) != MPI_SUCCESS) {
      handle_ = MPI_T_CVAR_HANDLE_NULL;
    }
  }
  control_variable(const control_variable&) = delete;
  control_variable& operator=(const control_variable&) = delete;
  ~control_variable() {
    if (exists()) MPI_T_cvar_handle_free(&handle_);
  }

  [[nodiscard]] bool exists() const { return handle_ != MPI_T_CVAR_HANDLE_NULL; }

  [[nodiscard]] bool writable() const {
    return exists() && info_.scope != MPI_T_SCOPE_CONSTANT && info_.scope != MPI_T_SCOPE_READONLY;
  }

  /// The value of any type, as text. Nothing if it cannot be read.
  [[nodiscard]] std::optional<std::string> value() const {
    // Zeroed, so that a narrower number reads as a wide one. Open MPI does not bound the text that it writes.
    std::vector<std::uint64_t> words(static_cast<std::size_t>(length_) + 8192);
    if (!exists() || MPI_T_cvar_read(handle_, words.data()) != MPI_SUCCESS) return std::nullopt;
    if (info_.type == MPI_CHAR) return reinterpret_cast<const char*>(words.data());
    if (info_.type == MPI_DOUBLE) return std::to_string(std::bit_cast<double>(words[0]));
    return info_.type == MPI_INT ? concat(static_cast<int>(words[0])) : concat(words[0]);
  }

  /// Empty if there is no such variable.
  [[nodiscard]] std::string text() const {
    const std::optional<std::string> found = value();
    if (exists() && !found) throw error("MPI cannot read " + name_);
    return found.value_or("");
  }

  /// The value of an int or a bool; 0 if there is no such variable.
  [[nodiscard]] int number() const { return exists() ? std::stoi(text()) : 0; }

  void write(int number) const { check(MPI_T_cvar_write(handle_, &number), "write"); }

  /// The named values of an enumeration.
  [[nodiscard]] std::vector<std::pair<std::string, int> > choices() const {
    std::vector<std::pair<std::string, int> > named;
    if (!exists()) return named;
    int none = 0;
    int count = 0;
    check(MPI_T_enum_get_info(info_.values, &count, nullptr, &none), "list the values of");
    for (int i = 0; i < count; ++i) {
      std::array<char, 128> name{};
      int length = name.size();
      int number = 0;
      check(MPI_T_enum_get_item(info_.values, i, &number, name.data(), &length), "list the values of");
      named.emplace_back(name.data(), number);
    }
    return named;
  }

 private:
  void check(int code, std::string_view action) const {
    if (code != MPI_SUCCESS) throw error(concat("MPI cannot ", action, " ", name_, ": MPI_T error ", code));
  }

  std::string name_;
  control_variable_info info_;
  int length_ = 0;
  MPI_T_cvar_handle handle_ = MPI_T_CVAR_HANDLE_NULL;
};

/// Nothing if MPI has no such parameter.
inline std::optional<std::string> mpi_parameter(const std::string& name) {
  return control_variable(name).value();
}

inline std::vector<std::string> mpi_parameter_names() {
  std::vector<std::string> names;
  int count = 0;
  if (!mpi_tools_running() || MPI_T_cvar_get_num(&count) != MPI_SUCCESS) return names;
  for (int index = 0; index < count; ++index) {
    if (control_variable_info info; info.read(index)) names.emplace_back(info.name.data());
  }
  return names;
}
#endif

}  // namespace collbench::detail
