#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "format/layout.hpp"
#include "format/position_list.hpp"

namespace linemill {

// Which fields of a row a step wants, in the order that it wants them.
struct Selection {
  static constexpr std::uint32_t kNowhere = std::numeric_limits<std::uint32_t>::max();

  // All the fields of a layout.
  static Selection all(const Layout& layout);

  // For formats whose fields are found by position: those wanted of a row with this many.
  std::vector<std::uint32_t> indexes_for(std::size_t width) const;

  // What the fields are called, as far as that is known. For JSON, the paths to look for.
  std::vector<std::string> names;
  bool is_all = false;
  bool invert = false;  // the fields that are not listed

  std::vector<PositionList::Range> ranges;
  std::size_t least_width = 0;  // a row counts as having at least this many fields
  bool is_fixed = false;        // the indexes do not depend on the row
};

// FIELDS, as it was written: positions and names.
class FieldList {
 public:
  // Throws a usage Error.
  explicit FieldList(std::string_view text);
  // A FIELD: exactly one, so a comma is part of its name.
  static FieldList of_one(std::string_view text);
  static FieldList of_names(const std::vector<std::string>& names);

  // Throws a usage Error if a name is unknown or ambiguous.
  Selection select(const Layout& layout, bool invert = false) const;

 private:
  struct Item {
    std::string text;
    bool quoted = false;
  };

  FieldList() = default;
  static Item take_item(std::string_view& text, bool ends_at_comma);
  PositionList::Range range_of(const Item& item, const Layout& layout) const;

  std::vector<Item> items_;
  bool one_ = false;
};

}  // namespace linemill
