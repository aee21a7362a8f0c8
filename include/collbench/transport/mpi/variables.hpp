// The MPI library's control variables, through its tool interface.
#pragma once

#include <mpi.h>

#include <array>
#include <collbench/transport/mpi/handles.hpp>
#include <string>
#include <utility>
#include <vector>

namespace collbench::detail {

class control_variable {
 public:
  explicit control_variable(std::string name) : name_(std::move(name)) {
    static const int started = [] {
      int provided = 0;
      return MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    }();
    check_mpi(started, "MPI_T_init_thread");
    if (MPI_T_cvar_get_index(name_.c_str(), &index_) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(index_, nullptr, &handle_, &length_) != MPI_SUCCESS) {
      handle_ = MPI_T_CVAR_HANDLE_NULL;
    }
  }
  control_variable(const control_variable&) = delete;
  control_variable& operator=(const control_variable&) = delete;
  ~control_variable() {
    if (exists()) MPI_T_cvar_handle_free(&handle_);
  }

  [[nodiscard]] bool exists() const { return handle_ != MPI_T_CVAR_HANDLE_NULL; }

  /// The value of an int or a bool; 0 if there is no such variable.
  [[nodiscard]] int number() const {
    int value = 0;
    if (exists()) check_mpi(MPI_T_cvar_read(handle_, &value), name_);
    return value;
  }

  [[nodiscard]] std::string text() const {
    std::vector<char> value(static_cast<std::size_t>(length_) + 1);
    if (exists()) check_mpi(MPI_T_cvar_read(handle_, value.data()), name_);
    return value.data();
  }

  void write(int value) const { check_mpi(MPI_T_cvar_write(handle_, &value), concat("writing ", name_)); }

  /// The named values of an enumeration.
  [[nodiscard]] std::vector<std::pair<std::string, int>> choices() const {
    std::vector<std::pair<std::string, int>> named;
    if (!exists()) return named;
    int none = 0;
    int unused = 0;
    int count = 0;
    MPI_Datatype type{};
    MPI_T_enum values{};
    check_mpi(MPI_T_cvar_get_info(index_, nullptr, &none, &unused, &type, &values, nullptr, nullptr, &unused,
                                  &unused),
              name_);
    none = 0;
    check_mpi(MPI_T_enum_get_info(values, &count, nullptr, &none), name_);
    for (int i = 0; i < count; ++i) {
      std::array<char, 128> name{};
      int length = name.size();
      int value = 0;
      check_mpi(MPI_T_enum_get_item(values, i, &value, name.data(), &length), name_);
      named.emplace_back(name.data(), value);
    }
    return named;
  }

 private:
  std::string name_;
  int index_ = 0;
  int length_ = 0;
  MPI_T_cvar_handle handle_ = MPI_T_CVAR_HANDLE_NULL;
};

}  // namespace collbench::detail
