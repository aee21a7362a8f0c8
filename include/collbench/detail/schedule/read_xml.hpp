// Reads MSCCL's XML, in the dialects of MSCCL and RCCL. Unknown elements and attributes are passed over.
#pragma once

#include <charconv>
#include <collbench/detail/schedule/program.hpp>
#include <collbench/detail/util/printable.hpp>
#include <collbench/detail/util/text_file.hpp>
#include <pugixml.hpp>

namespace collbench::detail::schedule {

inline constexpr std::size_t most_ranks = 4096;
inline constexpr std::size_t most_blocks = 1024;  ///< On one rank.
/// Both of all ranks' buffers together, and of all steps together.
inline constexpr std::size_t most_chunks = std::size_t{1} << 24U;

class xml_reader {
 public:
  /// Throws a usage_error with the line and the cause.
  static program read(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) throw usage_error("it is not UTF-8 text; save it as that");
    xml_reader reader(with_plain_spaces(text));
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(reader.text_.data(), reader.text_.size(),
                                                               pugi::parse_default, pugi::encoding_utf8);
    if (!parsed)
      throw usage_error(concat("line ", reader.line_at(parsed.offset),
                               ": the XML is malformed or cut short (", parsed.description(), ")"));
    reader.read_algo(document.document_element());
    return std::move(reader.made_);
  }

 private:
  using node = pugi::xml_node;

  explicit xml_reader(std::string text) : text_(std::move(text)) {
    for (std::size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1))
      line_ends_.push_back(static_cast<std::ptrdiff_t>(at));
  }

  [[nodiscard]] std::size_t line_at(std::ptrdiff_t offset) const {
    return 1 + static_cast<std::size_t>(std::lower_bound(line_ends_.begin(), line_ends_.end(), offset) -
                                        line_ends_.begin());
  }

  [[nodiscard]] usage_error refusal(node at, const std::string& cause) const {
    return usage_error{as_one_line(concat("line ", line_at(at.offset_debug()), ": ", cause))};
  }

  [[nodiscard]] std::string word(node at, const char* name) const {
    const pugi::xml_attribute found = at.attribute(name);
    if (found.empty()) throw refusal(at, concat("<", at.name(), "> lacks the attribute ", name));
    return trimmed(found.value());
  }

  [[nodiscard]] std::size_t number(node at, const char* name, std::size_t least, std::size_t most) const {
    const std::string text = word(at, name);
    std::size_t value = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem != std::errc{} || end != text.data() + text.size() || value < least || value > most)
      throw refusal(at,
                    concat(name, " is '", text, "', and must be a whole number from ", least, " to ", most));
    return value;
  }

  [[nodiscard]] std::size_t number_or(std::size_t absent, node at, const char* name, std::size_t most) const {
    return at.attribute(name).empty() ? absent : number(at, name, 0, most);
  }

  [[nodiscard]] std::size_t index_or_none(node at, const char* name, std::size_t most) const {
    return word(at, name) == "-1" ? none : number(at, name, 0, most);
  }

  template <class Kind, std::size_t N>
  [[nodiscard]] const Kind* one_of(const std::array<Kind, N>& kinds, node at, const char* name) const {
    const std::string given = word(at, name);
    for (const Kind& kind : kinds) {
      if (kind.name == given) return &kind;
    }
    std::vector<std::string> known;
    for (const Kind& kind : kinds) {
      if (same_name(kind.name, given)) return &kind;
      known.push_back(plain_name(kind.name));
    }
    throw refusal(at, concat(name, " is '", given, "', and must be one of ", join(known)));
  }

  static std::size_t count_children(node parent, const char* name) {
    const auto children = parent.children(name);
    return static_cast<std::size_t>(std::distance(children.begin(), children.end()));
  }

  void spend(std::size_t& total, std::size_t chunks, node at, std::string_view what) const {
    total += chunks;
    if (total > most_chunks)
      throw refusal(at, concat("the ", what, " have more than the limit of ", most_chunks, " chunks in all"));
  }

  void read_algo(node algo) {
    if (std::string_view(algo.name()) != "algo")
      throw refusal(algo, concat("the XML's root is <", algo.name(), ">, and a schedule's is <algo>"));
    if (const node second = algo.next_sibling("algo"); !second.empty())
      throw refusal(second, "this is a second <algo>; give each schedule a file of its own");
    made_.collective = one_of(collective_kinds, algo, "coll");
    made_.ranks = count_children(algo, "gpu");
    if (made_.ranks == 0 || made_.ranks > most_ranks)
      throw refusal(algo, concat("there must be from 1 to ", most_ranks, " <gpu> elements"));
    if (const std::size_t stated = number_or(made_.ranks, algo, "ngpus", most_ranks); stated != made_.ranks)
      throw refusal(algo, concat("ngpus is ", stated, ", but there are ", made_.ranks, " <gpu> elements"));
    made_.chunks = number(algo, "nchunksperloop", 1, most_chunks);
    if (made_.collective->block_per_rank && made_.chunks % made_.ranks != 0)
      throw refusal(algo, concat("nchunksperloop must be a multiple of the ", made_.ranks, " ranks"));
    read_limits(algo);
    made_.parts.resize(made_.ranks);
    std::vector<bool> seen(made_.ranks);
    for (const node gpu : algo.children("gpu")) {
      const std::size_t rank = number(gpu, "id", 0, made_.ranks - 1);
      if (seen[rank]) throw refusal(gpu, concat("a second <gpu> has the id ", rank));
      seen[rank] = true;
      read_gpu(gpu, rank);
    }
  }

  void read_limits(node algo) {
    const std::size_t in_place = number(algo, "inplace", 0, 1);
    if (number_or(1 - in_place, algo, "outofplace", 1) == 1) made_.placements.push_back(placement::out);
    if (in_place == 1) made_.placements.push_back(placement::in);
    if (made_.placements.empty())
      throw refusal(algo, "inplace and outofplace are both 0, so it serves no call");
    made_.least_bytes = number_or(0, algo, "minBytes", none);
    if (const std::size_t most = number_or(0, algo, "maxBytes", none); most != 0) made_.most_bytes = most;
    if (made_.least_bytes > made_.most_bytes) throw refusal(algo, "minBytes is above maxBytes");
  }

  /// The lengths of input and output follow from nchunksperloop. Generators differ in what they state of
  /// them.
  void read_gpu(node gpu, std::size_t rank) {
    const layout lengths = made_.collective->buffers(made_.in_chunks(rank), static_cast<int>(rank));
    rank_part& part = made_.parts[rank];
    part.scratch_chunks = number(gpu, "s_chunks", 0, most_chunks);
    spend(held_, lengths.in + lengths.out + part.scratch_chunks, gpu, "buffers");
    const std::size_t blocks = count_children(gpu, "tb");
    if (blocks > most_blocks)
      throw refusal(gpu, concat("it has more than the limit of ", most_blocks, " blocks"));
    part.blocks.assign(blocks, none);
    for (const node tb : gpu.children("tb")) {
      const std::size_t id = number(tb, "id", 0, blocks - 1);
      if (part.blocks[id] != none) throw refusal(tb, concat("a second <tb> has the id ", id));
      part.blocks[id] = made_.blocks.size();
      read_block(tb, rank, id);
    }
  }

  void read_block(node tb, std::size_t rank, std::size_t id) {
    if (const node other = tb.child("op"); !other.empty())
      throw refusal(other, "no MSCCL runtime reads <op>; write the schedule with <step> (old_format=True)");
    block made{.rank = rank,
               .id = id,
               .sends_to = index_or_none(tb, "send", made_.ranks - 1),
               .receives_from = index_or_none(tb, "recv", made_.ranks - 1),
               .channel = number(tb, "chan", 0, most_chunks),
               .first = made_.steps.size()};
    if (made.sends_to == rank || made.receives_from == rank)
      throw refusal(tb, "a block's peer must be another rank");
    for (const node each : tb.children("step")) made_.steps.push_back(read_step(each));
    // A nop only adds a dependency to the step after it.
    while (made_.steps.size() > made.first && made_.steps.back().kind == step_kinds.data() &&
           !made_.steps.back().publishes)
      made_.steps.pop_back();
    made.end = made_.steps.size();
    made_.blocks.push_back(made);
  }

  [[nodiscard]] step read_step(node at) {
    step made{.kind = one_of(step_kinds, at, "type"),
              .awaited_block = index_or_none(at, "depid", most_blocks),
              .block = made_.blocks.size(),
              .line = line_at(at.offset_debug())};
    if (made.awaited_block != none) made.awaited_step = number(at, "deps", 0, most_chunks);
    if (made.kind == step_kinds.data()) return made;
    made.publishes = number(at, "hasdep", 0, 1) == 1;
    made.count = number(at, "cnt", 0, most_chunks);
    spend(moved_, made.count, at, "steps");
    if (made.count == 0) made.kind = step_kinds.data();
    if (made.kind->reads) made.source = operand(at, "srcbuf", "srcoff");
    if (made.kind->writes) made.target = operand(at, "dstbuf", "dstoff");
    return made;
  }

  [[nodiscard]] chunk_ref operand(node at, const char* buffer_name, const char* offset_name) const {
    const std::string letter = word(at, buffer_name);
    const std::size_t index = letter.size() == 1 ? std::string_view("ios").find(letter) : std::string::npos;
    if (index == std::string::npos)
      throw refusal(at, concat(buffer_name, " is '", letter, "', and must be i, o or s"));
    return {static_cast<buffer>(index), number(at, offset_name, 0, most_chunks)};
  }

  std::string text_;
  std::vector<std::ptrdiff_t> line_ends_;
  program made_;
  std::size_t held_ = 0;
  std::size_t moved_ = 0;
};

}  // namespace collbench::detail::schedule
