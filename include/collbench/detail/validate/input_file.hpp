// Inputs from a file: NumPy's .npy, or raw elements of the case's type.
#pragma once

#include <charconv>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/printable.hpp>
#include <collbench/detail/util/text.hpp>
#include <collbench/detail/validate/streams.hpp>
#include <optional>

namespace collbench::detail::validate {

/// Each rank gets an equal share of the values, in their order in the file, and goes round in it.
class input_file {
 public:
  input_file(std::string path, std::shared_ptr<const std::string> contents)
      : path_(std::move(path)), contents_(std::move(contents)), data_(*contents_) {
    if (data_.starts_with("\x93NUMPY")) {
      read_npy();
    } else {
      require_raw();
    }
    if (data_.empty()) refuse("has no values");
  }

  /// How many values it has for a case of that type. They are checked once for each type.
  [[nodiscard]] std::size_t length(datatype of_case) {
    const datatype type = type_.value_or(of_case);
    const std::size_t width = info(type).width;
    if (data_.size() % width != 0)
      refuse(
          concat("has ", data_.size(), " bytes, which is no whole number of ", info(type).name, " values"));
    const narrow_format format = narrow_format_of(type);
    const std::size_t count = data_.size() / width;
    for (std::size_t i = contains(checked_, type) ? count : 0; i < count; ++i) {
      if (exceeds(value_at(bytes(), i, width, format), std::numeric_limits<double>::max()))
        refuse(concat("has an infinity or NaN at index ", i, ", read as ", info(type).name));
    }
    add_once(checked_, type);
    return count;
  }

  void fill(const stream_id& id, std::size_t first, std::span<double> into) const {
    const datatype type = type_.value_or(id.type);
    const std::size_t width = info(type).width;
    const narrow_format format = narrow_format_of(type);
    const std::size_t count = data_.size() / width;
    const std::size_t share = std::max<std::size_t>(count / static_cast<std::size_t>(id.ranks), 1);
    const std::size_t start = static_cast<std::size_t>(id.rank) * share % count;
    // A further operand starts elsewhere in the share, so that it differs from the input.
    std::size_t at = (first + static_cast<std::size_t>(id.operand) * (share * 5 / 13)) % share;
    for (double& value : into) {
      value = value_at(bytes(), start + at, width, format);
      if (++at == share) at = 0;
    }
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw usage_error(concat("--inputs: ", path_, " ", why));
  }

  [[nodiscard]] const std::byte* bytes() const { return reinterpret_cast<const std::byte*>(data_.data()); }

  /// Mostly ASCII, without control characters, in UTF-8 or in the UTF-16 that Windows writes.
  static bool is_text(std::string_view start) {
    const bool wide = start.starts_with("\xFF\xFE");
    if (wide || start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(wide ? 2 : 3);
    std::size_t beyond_ascii = 0;
    for (std::size_t i = 0; i < start.size(); ++i) {
      const auto c = static_cast<unsigned char>(start[i]);
      if (wide && i % 2 == 1 ? c != 0 : c < ' ' && c != '\t' && c != '\r' && c != '\n') return false;
      if (c > '~') ++beyond_ascii;
    }
    return beyond_ascii <= start.size() / 8;
  }

  /// Any bytes would pass for floats, so the files that are commonly mistaken for raw ones are named.
  void require_raw() const {
    if (data_.empty()) return;
    if (data_.starts_with("PK\3\4") || data_.starts_with("\x1f\x8b\x08"))
      refuse("is an archive, as .npz, .pt and .gz files are; save one array with numpy.save");
    if (path_.ends_with(".safetensors") || data_.starts_with("\x89HDF"))
      refuse("holds named arrays; save one of them with numpy.save");
    if (plain_name(path_).ends_with(".npy")) refuse("does not start as a .npy file does");
    if (is_text(data_.substr(0, 4096)))
      refuse("is text; save the values with numpy.save, or as raw elements of the case's type");
  }

  /// What follows `key` in the header, which is a Python dictionary.
  [[nodiscard]] std::string_view entry(std::string_view header, std::string_view key) const {
    const std::size_t at = header.find_first_not_of(": ", header.find(':', header.find(key)));
    if (at == std::string_view::npos) refuse(concat("has no ", key, " in its header"));
    return header.substr(at);
  }

  /// After the magic come two bytes of version, the header's length, the header and the array.
  void read_npy() {
    if (data_.size() < 12) refuse("ends inside its header");
    if (data_[6] < 1 || data_[6] > 3) refuse("is of an unknown version of the .npy format");
    const std::size_t header_at = data_[6] == 1 ? 10 : 12;
    std::size_t header_bytes = 0;
    std::memcpy(&header_bytes, &data_[8], header_at - 8);
    if (data_.size() < header_at + header_bytes) refuse("ends inside its header");
    const std::string_view header = data_.substr(header_at, header_bytes);
    data_.remove_prefix(header_at + header_bytes);

    const std::string_view described = entry(header, "descr").substr(1, 12);
    const std::string_view code = described.substr(0, described.find_first_of("'\""));
    if (code != "<f2" && code != "<f4" && code != "<f8")
      refuse(concat("holds '", as_one_line(std::string(code)),
                    "', not little-endian floats of 16, 32 or 64 bits; convert it with astype('<f4')"));
    const datatype type = code == "<f2" ? datatype::f16 : code == "<f4" ? datatype::f32 : datatype::f64;
    type_ = type;
    if (entry(header, "fortran_order").starts_with("True"))
      refuse("is in Fortran order; save it after numpy.ascontiguousarray");
    if (array_bytes(entry(header, "shape"), info(type).width) != static_cast<double>(data_.size()))
      refuse(
          concat("has ", data_.size(), " bytes of values, which is not what the shape in its header needs"));
  }

  /// As a double, which a damaged shape cannot overflow.
  [[nodiscard]] double array_bytes(std::string_view shape, std::size_t width) const {
    auto product = static_cast<double>(width);
    for (const std::string& item : split(shape.substr(0, shape.find(')')), ',')) {
      const std::string digits = trimmed(item, "( L");
      std::size_t extent = 1;
      const char* const end = digits.data() + digits.size();
      if (std::from_chars(digits.data(), end, extent).ptr != end) refuse("has a damaged shape in its header");
      product *= static_cast<double>(extent);
    }
    return product;
  }

  std::string path_;
  std::shared_ptr<const std::string> contents_;
  std::string_view data_;
  std::optional<datatype> type_;  ///< Absent in a raw file.
  std::vector<datatype> checked_;
};

/// Only the last part of the path is in its name.
inline std::string name_of_input_file(const std::string& path) { return "file:" + split(path, '/').back(); }

inline registry::input_source_ptr file_inputs(const std::string& path, std::string contents) {
  const auto file =
      std::make_shared<input_file>(path, std::make_shared<const std::string>(std::move(contents)));
  return std::make_shared<input_source>(input_source{
      name_of_input_file(path),
      [file](const stream_id& id, std::size_t first, std::span<double> into) { file->fill(id, first, into); },
      [file](datatype type) { return file->length(type); }, path});
}

}  // namespace collbench::detail::validate
