#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <linemill/records/wire.hpp>

#include "base/error.hpp"
#include "format/record_schema.hpp"
#include "table/binary.hpp"
#include "table/binary_numbers.hpp"
#include "table/escapes.hpp"

namespace linemill {
namespace {

using records::Kind;
using records::Type;

// Stored values as JSON text, one after another. Bytes that are not UTF-8 stay as they are.
class JsonText {
 public:
  explicit JsonText(Budget& budget) : text_(budget) {}

  const char* data() const { return text_.data(); }
  std::size_t size() const { return size_; }
  void clear() { size_ = 0; }

  void append(std::string_view text) { size_ += text.copy(room(text.size()), text.size()); }
  void push_back(char byte) {
    *room(1) = byte;
    ++size_;
  }

  // Returns where the value ends. The names in `type` are padded.
  const char* add(const Type& type, const char* at, const char* end) {
    bool flag = false;
    std::string_view text;
    switch (type.kind) {
      case Kind::boolean:
        at = records::read_flag(at, end, flag);
        append(flag ? "true" : "false");
        return at;
      case Kind::string:
        at = records::read_text(at, end, text);
        append_json(text, *this);
        return at;
      case Kind::optional:
        at = records::read_flag(at, end, flag);
        if (flag) return add(type.parts[0], at, end);
        append("null");
        return at;
      case Kind::list:
      case Kind::map: {
        const records::Count count = records::read_count(at, end, 1);
        return add_members(type, count.value, count.next, end);
      }
      case Kind::array:
        return add_members(type, type.length, at, end);
      case Kind::record:
        return add_members(type, type.parts.size(), at, end);
      default:
        with_number_type(type.kind, [&](auto number) {
          records::require_bytes(at, end, sizeof number);
          std::memcpy(&number, std::exchange(at, at + sizeof number), sizeof number);
          add_number(number);
        });
        return at;
    }
  }

 private:
  char* room(std::size_t more) {
    if (size_ + more > kLargestBatch) fail("a record's text takes more than 4 GiB");
    return text_.reserve(size_ + more, size_) + size_;
  }

  template <class Number>
  void add_number(Number number) {
    constexpr std::size_t kLongest = 32;
    char* const out = room(kLongest);
    if constexpr (std::is_integral_v<Number>) {
      size_ += std::to_chars(out, out + kLongest, number).ptr - out;
    } else if (std::isfinite(number)) {
      size_ += fmt::format_to(out, "{}", number) - out;
    } else {
      // JSON has no such numbers.
      append(std::isnan(number) ? R"("NaN")" : number > 0 ? R"("Infinity")" : R"("-Infinity")");
    }
  }

  const char* add_members(const Type& type, std::uint64_t count, const char* at, const char* end) {
    const bool is_record = type.kind == Kind::record;
    const bool is_object = is_record || type.kind == Kind::map;
    push_back(is_object ? '{' : '[');
    for (std::uint64_t i = 0; i < count; ++i) {
      if (i > 0) push_back(',');
      if (is_record) append_json(type.names[i], *this);
      if (type.kind == Kind::map) at = add_key(type.parts[0], at, end);
      if (is_object) push_back(':');
      at = add(is_record ? type.parts[i] : type.parts.back(), at, end);
    }
    push_back(is_object ? '}' : ']');
    return at;
  }

  // JSON's keys are strings, so any other key's text is put in one.
  const char* add_key(const Type& type, const char* at, const char* end) {
    const std::size_t start = size_;
    at = add(type, at, end);
    if (text_[start] == '"') return at;
    std::string key(data() + start, size_ - start);
    key.reserve(key.size() + kPadding);
    size_ = start;
    append_json(key, *this);
    return at;
  }

  Buffer<char> text_;
  std::size_t size_ = 0;
};

void pad_names(Type& type) {
  for (std::string& name : type.names) name.reserve(name.size() + kPadding);
  for (Type& part : type.parts) pad_names(part);
}

class BinaryReader final : public RowReader {
 public:
  BinaryReader(const Layout& layout, const Selection& selection, bool verbatim, Budget& budget)
      : RowReader(budget),
        types_(column_types(layout)),
        indexes_(selection.indexes_for(types_.size())),
        verbatim_(verbatim),
        text_(budget) {
    const std::size_t needed = indexes_.empty() ? 0 : std::size_t{std::ranges::max(indexes_)} + 1;
    // Only records that were made from nothing have no columns to hold a selection to.
    if (needed > types_.size()) fail_usage("{} has no such column", layout.input_name);
    types_.resize(needed);
    for (Type& type : types_) pad_names(type);
    edges_.resize(needed + 1);
  }

 private:
  std::size_t read(std::size_t first, std::size_t /*most*/) override {
    const std::string_view record = lines_.content(first);
    const char* const end = record.data() + record.size();
    const char* at = edges_[0] = record.data();
    for (std::size_t i = 0; i < types_.size(); ++i) {
      std::string_view text;
      edges_[i + 1] = at = types_[i].kind == Kind::string ? records::read_text(at, end, text)
                                                          : records::skip(types_[i], at, end);
    }
    text_.clear();
    Cell* cell = cells_.reserve(indexes_.size());
    for (const std::uint32_t i : indexes_) {
      *cell++ = verbatim_ ? Cell::of({edges_[i], edges_[i + 1]})
                          : cell_of(types_[i], edges_[i], edges_[i + 1]);
    }
    bounds_[1] = indexes_.size();
    if (text_.size() > 0) point_into_text();
    return 1;
  }

  // A cell in text_ gets its address later, since text_ moves as it grows.
  Cell cell_of(const Type& type, const char* at, const char* end) {
    if (type.kind == Kind::string) {
      std::string_view text;
      records::read_text(at, end, text);
      return Cell::of(text);
    }
    if (type.kind == Kind::optional) {
      return *at == 0 ? Cell::of({at, at}, Cell::missing) : cell_of(type.parts[0], at + 1, end);
    }
    const std::size_t start = text_.size();
    text_.add(type, at, end);
    return {nullptr, static_cast<std::uint32_t>(text_.size() - start), Cell::json_literal, 0};
  }

  void point_into_text() {
    const char* text = text_.data();
    for (Cell& cell : std::span(cells_.data(), indexes_.size())) {
      if (cell.data != nullptr) continue;
      cell.data = std::exchange(text, text + cell.size);
      if (*cell.data == '"') cell.kind = Cell::json_string;
    }
  }

  std::vector<Type> types_;  // up to the last that is selected
  std::vector<std::uint32_t> indexes_;
  bool verbatim_;
  std::vector<const char*> edges_;
  JsonText text_;
};

}  // namespace

std::unique_ptr<RowReader> make_binary_reader(const Layout& layout, const Selection& selection,
                                              bool verbatim, Budget& budget) {
  return std::make_unique<BinaryReader>(layout, selection, verbatim, budget);
}

}  // namespace linemill
