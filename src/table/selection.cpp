#include "table/selection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <clocale>
#include <cwctype>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "table/row_format.hpp"

namespace linemill {
namespace {

using Range = PositionList::Range;
using Kind = PositionList::Position::Kind;

// A range such as 1-999999999 would fill every row with that many empty fields.
constexpr std::uint64_t kMostFields = 1'000'000;

Range range_at(std::size_t index) {
  return {{Kind::from_start, index + 1}, {Kind::from_start, index + 1}};
}

// Code points in lower case, without the outer spaces.
std::u32string folded(std::string_view name) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::u32string codes;
  for (name = trimmed(name); !name.empty();) {
    const auto [code, size] = first_character(name);
    codes.push_back(unicode != nullptr ? towlower_l(code, unicode) : std::towlower(code));
    name.remove_prefix(size);
  }
  return codes;
}

std::vector<std::size_t> columns_named(std::string_view name,
                                       const std::vector<std::string>& columns) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] == name) found.push_back(i);
  }
  if (!found.empty()) return found;
  const std::u32string wanted = folded(name);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (folded(columns[i]) == wanted) found.push_back(i);
  }
  return found;
}

[[noreturn]] void fail_unknown(std::string_view what, std::string_view name, const Layout& layout) {
  constexpr std::size_t kMostListed = 200;
  const std::span listed =
      std::span(layout.columns).first(std::min(layout.columns.size(), kMostListed));
  std::string hint = listed.size() < layout.columns.size() ? ", ..." : "";
  for (const OtherHeader& row : layout.other_headers) {
    if (columns_named(name, row.cells).empty()) continue;
    hint += fmt::format("; line {} has it, and --skip {} makes that the header",
                        row.lines_above + 1, row.lines_above);
    break;
  }
  fail_usage("{} has no column {}; its columns are '{}'{}", layout.input_name, what,
             fmt::join(listed, "', '"), hint);
}

std::size_t column_of(const std::string& name, const Layout& layout) {
  if (layout.columns.empty()) {
    fail_usage("'{}' is a name, but {} has no header; use --csv, --tsv, --jsonl or --header", name,
               layout.input_name);
  }
  const auto found = columns_named(name, layout.columns);
  if (found.empty()) fail_unknown(fmt::format("'{}'", name), name, layout);
  if (found.size() > 1) {
    fail_usage("columns {} and {} of {} are both named '{}'; use their positions", found[0] + 1,
               found[1] + 1, layout.input_name, name);
  }
  return found[0];
}

// A range whose ends count from the same side has as many fields in every row.
bool has_fixed_size(const Range& range) {
  return range.first.kind == range.last.kind;
}

std::uint64_t fixed_size(const Range& range) {
  const auto [low, high] = std::minmax(range.first.number, range.last.number);
  return high - low + 1;
}

// Under a header, positions count its columns, whatever a row has.
void pin_to_header(Selection& selection, const Layout& layout) {
  std::vector<Range> pinned;
  for (const Range& range : selection.ranges) {
    const simd::Piece piece = range.resolve(layout.columns.size());
    if (piece.size == 0) continue;
    pinned.push_back({range_at(piece.offset).first, range_at(piece.offset + piece.size - 1).last});
  }
  selection.ranges = std::move(pinned);
  selection.least_width = layout.columns.size();
  // Only plain rows may have filled fields beyond the header's, which "all others" then includes.
  selection.is_fixed = !selection.invert || layout.format != Format::plain;
  for (const std::uint32_t index : selection.indexes_for(selection.least_width)) {
    selection.names.push_back(layout.columns[index]);
  }
}

}  // namespace

Selection Selection::all(const Layout& layout) {
  Selection selection;
  selection.is_all = true;
  if (row_format(layout).has_paths()) {
    selection.names = layout.columns;
    return selection;
  }
  selection.invert = true;
  if (!layout.columns.empty()) pin_to_header(selection, layout);
  return selection;
}

std::vector<std::uint32_t> Selection::indexes_for(std::size_t width) const {
  width = is_fixed ? least_width : std::max(width, least_width);
  std::vector<std::uint32_t> indexes;
  std::vector<bool> listed(invert ? width : 0);
  for (const Range& range : ranges) {
    const simd::Piece piece = range.resolve(width);
    if (invert) {
      std::fill_n(listed.begin() + piece.offset, piece.size, true);
    } else if (has_fixed_size(range) && range.first.kind == Kind::from_start) {
      for (auto n = range.first.number; n <= range.last.number; ++n) indexes.push_back(n - 1);
    } else {
      if (has_fixed_size(range))
        indexes.insert(indexes.end(), fixed_size(range) - piece.size, kNowhere);
      for (std::uint32_t i = 0; i < piece.size; ++i) indexes.push_back(piece.offset + i);
    }
  }
  for (std::uint32_t i = 0; i < listed.size(); ++i) {
    if (!listed[i]) indexes.push_back(i);
  }
  return indexes;
}

FieldList::Item FieldList::take_item(std::string_view& text, bool ends_at_comma) {
  const std::string_view rest = trimmed(text);
  if (!rest.starts_with('"')) {
    const std::string_view item = text.substr(0, ends_at_comma ? text.find(',') : text.size());
    if (trimmed(item).empty()) fail_usage("a field is missing");
    text.remove_prefix(item.size());
    return {std::string(item), false};
  }
  Item item{"", true};
  for (text = rest; text.starts_with('"');) {
    const auto close = text.find('"', 1);
    if (close == std::string_view::npos) fail_usage("a quote is not closed");
    // As in CSV, two quotes stand for one.
    if (text.data() != rest.data()) item.text += '"';
    item.text += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
  }
  text = trimmed(text);
  if (!text.empty() && !(ends_at_comma && text[0] == ','))
    fail_usage("text follows a closing quote");
  return item;
}

FieldList::FieldList(std::string_view text) {
  for (;; text.remove_prefix(1)) {
    items_.push_back(take_item(text, true));
    if (text.empty()) break;
  }
}

FieldList FieldList::of_one(std::string_view text) {
  FieldList list;
  list.items_ = {take_item(text, false)};
  list.one_ = true;
  return list;
}

FieldList FieldList::of_names(const std::vector<std::string>& names) {
  FieldList list;
  for (const std::string& name : names) list.items_.push_back(of_one(name).items_[0]);
  list.one_ = true;
  return list;
}

Range FieldList::range_of(const Item& item, const Layout& layout) const {
  const std::string_view text = trimmed(item.text);
  const bool is_position =
      !item.quoted && text.find_first_not_of("0123456789r-") == std::string_view::npos;
  const bool is_name =
      std::any_of(layout.columns.begin(), layout.columns.end(),
                  [&](const std::string& column) { return trimmed(column) == text; });
  std::optional<Range> range;
  try {
    if (is_position) range = PositionList::parse_range(text);
  } catch (const Error&) {
    if (!is_name) throw;
  }
  if (!range) return layout.has_no_rows ? range_at(0) : range_at(column_of(item.text, layout));

  if (is_name) {
    fail_usage(R"('{0}' is both a position and a column's name; write '"{0}"' for the name)", text);
  }
  const bool single = has_fixed_size(*range) && fixed_size(*range) == 1;
  if (one_ && !single) fail_usage("'{}' is more than one field", text);
  if (layout.columns.empty()) {
    if (has_fixed_size(*range) && std::max(range->first.number, range->last.number) > kMostFields) {
      fail_usage("'{}' goes beyond {} fields; N- means to the end of the row", text, kMostFields);
    }
  } else if (single && range->first.number > layout.columns.size()) {
    fail_unknown(text, text, layout);
  }
  return *range;
}

Selection FieldList::select(const Layout& layout, bool invert) const {
  Selection selection;
  selection.invert = invert;
  if (row_format(layout).has_paths()) {
    for (const Item& item : items_) selection.names.push_back(item.text);
    return selection;
  }
  for (const Item& item : items_) selection.ranges.push_back(range_of(item, layout));
  if (layout.columns.empty()) {
    const auto& ranges = selection.ranges;
    selection.is_fixed =
        !invert && std::all_of(ranges.begin(), ranges.end(), [](const Range& range) {
          return has_fixed_size(range) && range.first.kind == Kind::from_start;
        });
    return selection;
  }
  pin_to_header(selection, layout);
  if (selection.names.empty())
    fail_usage("that leaves none of the columns of {}", layout.input_name);
  return selection;
}

}  // namespace linemill
