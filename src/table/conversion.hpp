#pragma once

#include <string_view>

#include "format/layout.hpp"

namespace linemill {

// A change of format that a job asks for.
struct Conversion {
  // From the arguments of the steps that carry it out. Throws a usage Error.
  static Conversion of(std::string_view format, std::string_view how);
  std::string_view how() const { return is_named ? "named" : "implied"; }

  bool changes(const Layout& layout) const;
  // Whether choosing fields just before it tells the columns well enough to do both in one go.
  bool can_choose_fields() const { return to != Format::records; }
  // Whether, without that, only the first record can tell the columns.
  bool needs_first_record(Format from) const;

  Format to;
  bool is_named;  // by --to, and not just by the output's name
};

// The reason for a record that tells no columns.
std::string_view why_no_columns(const Layout& layout);

}  // namespace linemill
