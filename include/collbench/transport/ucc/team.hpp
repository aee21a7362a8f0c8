// UCC's library, context and team for one group of ranks.
#pragma once

#include <ucc/api/ucc.h>

#include <collbench/core/error.hpp>
#include <collbench/core/group.hpp>
#include <collbench/core/spin.hpp>
#include <collbench/core/text.hpp>

namespace collbench::detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_ucc_error(ucc_status_t status,
                                                                   std::string_view what) {
  throw error(concat(what, " failed: ", ucc_status_string(status)));
}

inline void check_ucc(ucc_status_t status, std::string_view what) {
  if (status != UCC_OK) throw_ucc_error(status, what);
}

class ucc_team_of {
 public:
  explicit ucc_team_of(const group& ranks) : ranks_(&ranks) {
    open_library();
    open_context();
    ucc_team_params_t params{};
    params.mask = UCC_TEAM_PARAM_FIELD_EP | UCC_TEAM_PARAM_FIELD_EP_RANGE | UCC_TEAM_PARAM_FIELD_OOB;
    params.ep = static_cast<std::uint64_t>(ranks.rank());
    params.ep_range = UCC_COLLECTIVE_EP_RANGE_CONTIG;
    params.oob = control_plane();
    check_ucc(ucc_team_create_post(&context_, 1, &params, &team_), "ucc_team_create_post");
    check_ucc(progress_until([this] { return ucc_team_create_test(team_); }), "creating UCC's team");
    meet();
  }

  ucc_team_of(const ucc_team_of&) = delete;
  ucc_team_of& operator=(const ucc_team_of&) = delete;

  ~ucc_team_of() {
    meet();
    static_cast<void>(progress_until([this] { return ucc_team_destroy(team_); }));
    meet();
    ucc_context_destroy(context_);
    ucc_finalize(library_);
  }

  [[nodiscard]] ucc_team_h get() const { return team_; }
  void progress() const { ucc_context_progress(context_); }

  template <std::invocable Test>
  [[nodiscard]] ucc_status_t progress_until(Test test) const {
    ucc_status_t status = UCC_INPROGRESS;
    spin_until([&] {
      status = test();
      if (status == UCC_INPROGRESS) progress();
      return status != UCC_INPROGRESS;
    });
    return status;
  }

 private:
  void open_library() {
    ucc_lib_config_h config = nullptr;
    check_ucc(ucc_lib_config_read(nullptr, nullptr, &config), "reading UCC's variables");
    ucc_lib_params_t params{};
    params.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE;
    params.thread_mode = UCC_THREAD_SINGLE;
    const ucc_status_t status = ucc_init(&params, config, &library_);
    ucc_lib_config_release(config);
    check_ucc(status, "ucc_init");
  }

  void open_context() {
    ucc_context_config_h config = nullptr;
    check_ucc(ucc_context_config_read(library_, nullptr, &config), "reading UCC's variables");
    ucc_context_params_t params{};
    params.mask = UCC_CONTEXT_PARAM_FIELD_OOB;
    params.oob = control_plane();

    const ucc_status_t status = ucc_context_create(library_, &params, config, &context_);
    ucc_context_config_release(config);
    check_ucc(status, "ucc_context_create");
  }

  void meet() {
    ranks_->barrier_while([](void* self) { static_cast<ucc_team_of*>(self)->progress(); }, this);
  }

  /// UCC's all-gather for setting up, which is complete when it returns.
  ucc_oob_coll_t control_plane() {
    const auto all_gather = [](void* mine, void* all, std::size_t bytes, void* team, void** request) {
      const group& ranks = *static_cast<ucc_team_of*>(team)->ranks_;
      ranks.all_gather_bytes({static_cast<std::byte*>(mine), bytes},
                             {static_cast<std::byte*>(all), bytes * static_cast<std::size_t>(ranks.size())});
      *request = team;
      return UCC_OK;
    };
    const auto done = [](void* /*request*/) { return UCC_OK; };
    return {all_gather,
            done,
            done,
            this,
            static_cast<std::uint32_t>(ranks_->size()),
            static_cast<std::uint32_t>(ranks_->rank())};
  }

  const group* ranks_;
  ucc_lib_h library_ = nullptr;
  ucc_context_h context_ = nullptr;
  ucc_team_h team_ = nullptr;
};

}  // namespace collbench::detail
