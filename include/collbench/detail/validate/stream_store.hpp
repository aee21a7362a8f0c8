// Computes the streams of a case. It keeps them, since the next size of a sweep only makes them longer.
#pragma once

#include <collbench/core/group.hpp>
#include <collbench/detail/validate/buffer_request.hpp>
#include <collbench/detail/validate/fused_streams.hpp>
#include <collbench/detail/validate/reference.hpp>
#include <collbench/memory/space.hpp>
#include <map>

namespace collbench::detail::validate {

class stream_store {
 public:
  /// About what of() will hold, before it is computed.
  static std::size_t bytes_for(const registry::collective_spec& collective,
                               const workspace_request& request) {
    if (request.inputs == nullptr) return 0;
    if (collective.reference != nullptr) return fused_bytes(collective, request.call, request.rank);
    const layout counts = collective.buffers(request.call, request.rank);
    return counts.in * request.call.width() +
           counts.out * sizeof(double) * (request.call.width() == 8 ? 2 : 1);
  }

  /// Whether `device` can compute the streams of that case in place of the host.
  static bool can_draw(const memory_traits& device, const registry::collective_spec& collective,
                       const workspace_request& request) {
    return device.on_gpu() && request.inputs->random && collective.reference == nullptr;
  }

  /// With a `device` that can_draw(), the streams are left to it. Otherwise, with `ranks`, the call is
  /// collective over them, and they divide the work of a reference that they all need.
  case_streams of(const registry::collective_spec& collective, const workspace_request& request,
                  const group* ranks = nullptr, memory_space* device = nullptr) {
    const shape& s = request.call;
    const std::string subject = concat(request.inputs->name, " ", request.seed, " ", request.rank, " ",
                                       s.ranks, " ", info(s.type).name, " ", name_of(s.op));
    if (source_ != request.inputs || subject_ != subject) clear();
    source_ = request.inputs;
    subject_ = subject;
    id_ = {.seed = request.seed, .rank = request.rank, .ranks = s.ranks, .type = s.type};
    if (collective.reference != nullptr) return fused(collective, s);
    fused_ = {};
    // Where a rank has a stream from every other, their slack shrinks as the ranks grow.
    const int streams = s.op == reduction::none ? s.ranks : 1;
    current_ = {.positions = streams <= 16 ? 4093U : streams <= 256 ? 1021U : 251U};
    step_ = static_cast<std::size_t>(std::max(16 / streams, 1));
    const layout counts = collective.buffers(s, request.rank);
    const bool all_alike = collective.built_in && collective.name == all_reduce<>::name;
    const std::vector<piece> pieces = collective.expected(s, request.rank);
    if (device != nullptr) {
      add_recipes(*device, counts.in, pieces, s.op);
    } else {
      add_input(counts.in);
      add_outputs(pieces, s.op, all_alike && s.ranks > 1 ? ranks : nullptr);
    }
    return std::move(current_);
  }

  void clear() { *this = {}; }

 private:
  struct known_reference {
    std::shared_ptr<reference_stream> stream = std::make_shared<reference_stream>();
    double reach = 0;
  };
  struct fused_case {
    decltype(registry::collective_spec::reference) reference = nullptr;
    std::string key{};
    case_streams streams{};
  };
  using piece_key = std::tuple<int, int, std::size_t>;

  static constexpr std::size_t length = reference_block::length;

  /// A case asks again for each of its sets of buffers.
  const case_streams& fused(const registry::collective_spec& collective, const shape& s) {
    const std::string key = concat(collective.name, " ", s.count, " ", s.root, " ", name_of(s.place), " ",
                                   s.traffic == nullptr ? "" : s.traffic->name());
    if (fused_.reference != collective.reference || fused_.key != key) {
      fused_ = {};
      fused_ = {collective.reference, key, fused_streams(collective, s, *source_, id_)};
    }
    return fused_.streams;
  }

  [[nodiscard]] std::size_t stored_length(std::size_t count) const {
    return round_up(count + (current_.positions - 1) * step_, length);
  }

  /// A longer stream would serve, but its peak would make a case depend on those before it. One that a
  /// workspace still uses must not move.
  static bool can_become(const auto& stream, std::size_t held, std::size_t wanted) {
    return held == wanted || (held < wanted && stream.use_count() == 1);
  }

  void require_within_range(double magnitude, std::string_view what) {
    if (current_.refusal.empty() && exceeds(magnitude, largest_value(id_.type)))
      current_.refusal = concat(what, " of ", source_->name, " can leave the range of ", info(id_.type).name);
  }

  void add_recipes(memory_space& device, std::size_t inputs, const std::vector<piece>& pieces, reduction op) {
    stream_recipe recipe{.values = source_->random.value_or(distribution{}),
                         .seed = id_.seed,
                         .format = narrow_format_of(id_.type),
                         .width = info(id_.type).width,
                         .first_rank = id_.rank,
                         .length = stored_length(inputs)};
    if (inputs != 0) {
      const auto input = std::make_shared<input_stream>();
      input->recipe = recipe;
      require_within_range(device.summarise(recipe).peak, "the values");
      current_.inputs.push_back({{.count = inputs, .step = step_}, input});
    }
    recipe.op = op;
    recipe.stores = stream_recipe::part::reference;
    std::size_t at = 0;
    for (const piece& p : pieces) {
      if (p.count == 0) continue;
      recipe.first_rank = p.first_rank;
      recipe.ranks = p.ranks;
      recipe.from = p.from;
      recipe.length = stored_length(p.count);
      const stream_summary found = device.summarise(recipe);
      const auto reference = std::make_shared<reference_stream>();
      reference->rounding = rounding_bound(id_.type, op, p.ranks, found.peak, found.reach);
      reference->peak = found.peak;
      reference->squares = found.squares;
      reference->recipe = recipe;
      require_within_range(found.reach, "the results");
      current_.outputs.push_back({{std::exchange(at, at + p.count), p.count, step_}, reference});
    }
  }

  void add_input(std::size_t count) {
    if (count == 0) return;
    const std::size_t width = info(id_.type).width;
    const std::size_t wanted = stored_length(count);
    if (!input_ || !can_become(input_, input_->bytes.size(), wanted * width))
      input_ = std::make_shared<input_stream>();
    input_->bytes.reserve(wanted * width);
    std::vector<double> drawn(length);
    for (std::size_t first = input_->bytes.size() / width; first < wanted; first += length) {
      draw(*source_, id_, first, drawn);
      input_->append(drawn, id_.type);
    }
    require_within_range(input_->peak, "the values");
    current_.inputs.push_back({{.count = count, .step = step_}, input_});
  }

  void add_outputs(const std::vector<piece>& pieces, reduction op, const group* sharing) {
    std::map<piece_key, std::size_t> lengths;
    for (const piece& p : pieces) {
      std::size_t& longest = lengths[{p.first_rank, p.ranks, p.from}];
      if (p.count != 0) longest = std::max(longest, stored_length(p.count));
    }
    std::erase_if(references_, [&](const auto& known) {
      return !lengths.contains(known.first) ||
             !can_become(known.second.stream, known.second.stream->values.size(), lengths[known.first]);
    });
    std::size_t at = 0;
    for (const piece& p : pieces) {
      if (p.count == 0) continue;
      const piece_key key{p.first_rank, p.ranks, p.from};
      known_reference& known = references_[key];
      extend(known, p, op, lengths[key], sharing);
      require_within_range(known.reach, "the results");
      current_.outputs.push_back({{std::exchange(at, at + p.count), p.count, step_}, known.stream});
    }
  }

  void extend(known_reference& known, const piece& p, reduction op, std::size_t wanted,
              const group* sharing) {
    if (sharing != nullptr) {
      // A rank may have sat out the case before.
      const std::vector<std::size_t> held = sharing->all_gather(known.stream->values.size());
      if (std::adjacent_find(held.begin(), held.end(), std::not_equal_to{}) != held.end()) known = {};
    }
    reference_stream& stream = *known.stream;
    const bool wide = id_.type == datatype::f64;
    stream.values.reserve(wanted);
    stream.remainders.reserve(wide ? wanted : 0);
    const std::size_t ranks = sharing == nullptr ? 1 : static_cast<std::size_t>(sharing->size());
    const std::size_t own = sharing == nullptr ? 0 : static_cast<std::size_t>(sharing->rank());
    // In a round, each rank computes this many blocks in a row.
    const std::size_t blocks = sharing == nullptr ? 1 : divide_up(std::size_t{128}, ranks);
    const std::size_t block_bytes = wide ? sizeof(reference_block) : offsetof(reference_block, remainders);
    const auto block = std::make_unique<reference_block>();
    std::vector<std::byte> mine;
    std::vector<std::byte> all;
    while (stream.values.size() < wanted) {
      const std::size_t each = std::min(blocks, divide_up(wanted - stream.values.size(), ranks * length));
      mine.resize(each * block_bytes);
      for (std::size_t i = 0; i < each; ++i) {
        (wide ? reduce_block<long double>
              : reduce_block<double>)(*source_, id_, op, p, stream.values.size() + (own * each + i) * length,
                                      *block);
        std::memcpy(&mine[i * block_bytes], block.get(), block_bytes);
      }
      all.resize(ranks * mine.size());
      sharing == nullptr ? all.swap(mine) : sharing->all_gather_bytes(mine, all);
      for (std::size_t at = 0; at < all.size() && stream.values.size() < wanted; at += block_bytes) {
        std::memcpy(block.get(), &all[at], block_bytes);
        append(known, *block, wide);
      }
    }
  }

  static void append(known_reference& known, const reference_block& block, bool wide) {
    reference_stream& stream = *known.stream;
    stream.append(block.values);
    if (wide)
      stream.remainders.insert(stream.remainders.end(), block.remainders.begin(), block.remainders.end());
    stream.rounding = larger(stream.rounding, block.rounding);
    known.reach = larger(known.reach, block.reach);
  }

  registry::input_source_ptr source_;
  std::string subject_;
  stream_id id_;
  std::size_t step_ = 1;
  std::shared_ptr<input_stream> input_;
  std::map<piece_key, known_reference> references_;
  case_streams current_;
  fused_case fused_;
};

}  // namespace collbench::detail::validate
