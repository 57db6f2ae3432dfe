#include "table/conversion.hpp"

#include "base/error.hpp"
#include "table/formats.hpp"

namespace linemill {

Conversion Conversion::of(std::string_view format, std::string_view how) {
  const auto to = format_named(format);
  if (!to || to == Format::plain) fail_usage("nothing converts to plain text");
  return {*to, how == "named"};
}

bool Conversion::changes(const Layout& layout) const {
  if (layout.is_total || (!is_named && layout.format == Format::plain)) return false;
  return to != layout.format || (is_named && to == Format::csv && layout.separator != ",");
}

bool Conversion::needs_first_record(Format from) const {
  return to == Format::records || (to != Format::jsonl && from == Format::jsonl);
}

std::string_view why_no_columns(const Layout& layout) {
  return layout.format == Format::jsonl ? "the record is not a valid JSON object"
                                        : "the record's fields cannot be read";
}

}  // namespace linemill
