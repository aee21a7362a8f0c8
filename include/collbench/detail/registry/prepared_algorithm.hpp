// The timed loops: the one place where an algorithm is called. They are templates, and so are compiled with
// the user's flags.
#pragma once

#include <collbench/algorithm/algorithm.hpp>
#include <collbench/detail/registry/transport_instance.hpp>
#include <collbench/detail/util/clock.hpp>
#include <cstddef>
#include <optional>
#include <utility>

namespace collbench::detail::registry {

/// An operand or a further output of a fused collective.
struct further_buffer {
  std::ptrdiff_t offset = 0;  ///< In bytes from the same call's input.
  std::size_t count = 0;
};

/// The calls of one sample. They take the slots in turn, and start again at the first.
struct batch {
  std::byte* in = nullptr;
  std::byte* out = nullptr;
  std::byte* scratch = nullptr;
  std::size_t in_count = 0;
  std::size_t out_count = 0;
  std::size_t scratch_count = 0;
  std::size_t stride = 0;
  std::size_t slots = 1;
  std::size_t calls = 1;
  const further_buffer* further = nullptr;  ///< The operands, and then the further outputs.

  bool operator==(const batch&) const = default;
};

/// How those calls follow one another.
struct call_loop {
  bool waits = false;            ///< For each call to complete.
  const group* meets = nullptr;  ///< In a barrier after that.
  std::size_t together = 1;      ///< Calls in one of the transport's groups.
  std::size_t replays = 0;       ///< Of a graph that holds the calls; 0 to make them directly.
};

/// What a collective is to hide behind. The transport is polled between the pieces.
struct computation {
  memory_space* memory = nullptr;
  std::size_t steps = 0;  ///< In each piece.
  std::size_t pieces = 1;
  bool alone = false;  ///< Without the calls.
};

struct stamps {
  clock::time_point start;
  clock::time_point end;
};

/// An algorithm that is prepared for one case.
class prepared_algorithm {
 public:
  prepared_algorithm() = default;
  prepared_algorithm(const prepared_algorithm&) = delete;
  prepared_algorithm& operator=(const prepared_algorithm&) = delete;
  virtual ~prepared_algorithm() = default;

  /// Comes before any calls on `buffers`, outside the clock. Collective.
  virtual void bind(const batch& buffers) = 0;

  /// Records the calls for samples with replays.
  virtual void capture(const batch& calls, const call_loop& loop) = 0;
  virtual void drop_capture() = 0;

  virtual stamps sample(const batch& calls, const call_loop& loop) = 0;
  virtual stamps sample_beside(const batch& calls, const call_loop& loop, const computation& work) = 0;

  /// For the device's clock, on a transport that has a stream: a sample's calls without the wait at their
  /// end.
  virtual void queue_sample(const batch& calls, const call_loop& loop) = 0;
  virtual void* stream() = 0;

  /// For checks: one call on one slot, without a wait. `count` may be another than the one prepared for only
  /// if the algorithm's traits allow that.
  virtual void queue(const batch& buffers, std::size_t slot, std::size_t count) = 0;
  virtual void wait() = 0;

  call_recorder recorder;
};

template <transport X, collective C, algorithm_for<X, C> A>
class prepared_algorithm_for final : public prepared_algorithm {
 public:
  prepared_algorithm_for(A algorithm, X& transport_instance, const group& ranks, const shape& s,
                         allocator_ref supplier)
      : algorithm_(std::move(algorithm)),
        comm_(transport_instance, ranks, s.op, recorder, supplier),
        shape_(s),
        state_(prepared_state(algorithm_, comm_, s)) {
    if constexpr (C::uneven) blocks_ = partitions(s, ranks.rank(), C::division);
  }

  void bind([[maybe_unused]] const batch& buffers) override {
    if constexpr (binds) {
      bindings_.clear();
      for (std::size_t slot = 0; slot < buffers.slots; ++slot)
        bindings_.push_back(algorithm_.bind(comm_, call_in(buffers, shape_, slot)));
    }
  }

  void capture([[maybe_unused]] const batch& calls, [[maybe_unused]] const call_loop& loop) override {
    if constexpr (captures_calls<X>) graph_.emplace(comm_.link().capture([&] { issue(calls, loop); }));
  }

  void drop_capture() override { graph_.reset(); }

  stamps sample(const batch& calls, const call_loop& loop) override {
    const clock::time_point start = clock::now();
    begin(calls, loop);
    comm_.link().wait();
    return {start, clock::now()};
  }

  stamps sample_beside(const batch& calls, const call_loop& loop, const computation& work) override {
    auto& memory = static_cast<typename X::memory&>(*work.memory);
    const clock::time_point start = clock::now();
    if (!work.alone) begin(calls, loop);
    for (std::size_t piece = 0; piece < work.pieces; ++piece) {
      if (piece != 0) poll_on(comm_.link());
      memory.start_computing(work.steps);
    }
    comm_.link().wait();
    memory.finish_computing();
    return {start, clock::now()};
  }

  void queue_sample([[maybe_unused]] const batch& calls, [[maybe_unused]] const call_loop& loop) override {
    if constexpr (has_gpu_stream<X>) begin(calls, loop);
  }

  void* stream() override {
    if constexpr (has_gpu_stream<X>) return comm_.link().stream();
    return nullptr;
  }

  void queue(const batch& buffers, std::size_t slot, std::size_t count) override {
    if (std::exchange(shape_.count, count) != count) {
      if constexpr (C::uneven) {
        // The call before may still be reading the partitions.
        wait();
        blocks_ = partitions(shape_, comm_.rank(), C::division);
      }
    }
    make_calls(buffers, slot, 1, {});
  }

  void wait() override { comm_.link().wait(); }

 private:
  static constexpr bool binds = binds_buffers<A, X, C>;

  /// The calls of a sample, without the wait at its end.
  [[gnu::always_inline]] void begin(const batch& calls, const call_loop& loop) {
    if constexpr (captures_calls<X>) {
      if (loop.replays != 0 && graph_) {
        for (std::size_t left = loop.replays; left != 0; --left) (*graph_)();
        return;
      }
    }
    issue(calls, loop);
  }

  [[gnu::always_inline]] void issue(const batch& calls, const call_loop& loop) {
    if constexpr (groups_calls<X>) {
      if (loop.together != 1) {
        for (std::size_t done = 0; done < calls.calls; done += loop.together) {
          comm_.link().grouped([&] { make_calls(calls, done % calls.slots, loop.together, {}); });
          if (loop.waits) complete(loop);
        }
        return;
      }
    }
    make_calls(calls, 0, calls.calls, loop);
  }

  [[gnu::noinline]] void make_calls(const batch& buffers, std::size_t slot, std::size_t calls,
                                    const call_loop& loop) {
    recorder.calls += calls;
    // Copies, which the compiler can keep in registers across the library's calls.
    const batch b = buffers;
    const shape s = shape_;
    for (const bool waits = loop.waits; calls != 0; --calls) {
      const call<C> a = call_in(b, s, slot);
      if constexpr (binds) {
        algorithm_(comm_, a, bindings_[slot]);
      } else if constexpr (std::invocable<A&, comm<X>&, const call<C>&, state_of<A, X>&>) {
        algorithm_(comm_, a, state_);
      } else {
        algorithm_(comm_, a);
      }
      if (waits) complete(loop);
      if (++slot == b.slots) slot = 0;
    }
  }

  void complete(const call_loop& loop) {
    comm_.link().wait();
    if (loop.meets != nullptr) meet_on(comm_.link(), *loop.meets);
  }

  static auto no_graph() {
    if constexpr (captures_calls<X>) {
      return std::optional<decltype(std::declval<X&>().capture(action()))>();
    } else {
      return std::optional<no_state>();
    }
  }

  static auto no_bindings() {
    if constexpr (binds) {
      return std::vector<binding_of<A, X, C>>();
    } else {
      return no_state{};
    }
  }

  [[nodiscard, gnu::always_inline]] call<C> call_in(const batch& b, const shape& s, std::size_t slot) const {
    constexpr bool on_gpu = X::memory::traits.on_gpu();
    call<C> a{.in = {b.in + slot * b.stride, b.in_count, s.type, on_gpu},
              .out = {b.out + slot * b.stride, b.out_count, s.type, on_gpu},
              .scratch = {b.scratch, b.scratch_count, s.type, on_gpu},
              .count = s.count,
              .root = s.root,
              .op = s.op,
              .in_place = s.in_place()};
    if constexpr (C::uneven) a.blocks = &blocks_;
    if constexpr (has_reference<C>) {
      std::byte* in = b.in + slot * b.stride;
      const further_buffer* next = b.further;
      const auto point = [&](auto& views) {
        for (auto& one : views) {
          one = {in + next->offset, next->count, s.type, on_gpu};
          ++next;
        }
      };
      point(a.operands);
      point(a.further_outputs);
    }
    return a;
  }

  A algorithm_;
  comm<X> comm_;
  shape shape_;
  std::conditional_t<C::uneven, partitions, no_state> blocks_;
  state_of<A, X> state_;
  decltype(no_bindings()) bindings_;
  decltype(no_graph()) graph_;
};

}  // namespace collbench::detail::registry
