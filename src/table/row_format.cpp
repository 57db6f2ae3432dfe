#include "table/row_format.hpp"

#include "format/asides.hpp"
#include "table/binary.hpp"
#include "table/delimited.hpp"
#include "table/json.hpp"

namespace linemill {

const RowFormat& row_format(const Layout& layout) {
  if (layout.format == Format::records) return binary_format();
  return layout.format == Format::jsonl ? json_format() : delimited_format();
}

std::optional<std::vector<std::string>> values_of(const Layout& layout, std::string_view row,
                                                  Budget& budget) {
  Layout headless;
  headless.format = layout.format;
  headless.separator = layout.separator;
  const Aside record{Aside::Kind::header, 0, std::string(row), "\n"};
  Batch batch(budget, Eol::lf);
  assign_rows(batch, {&record, 1});

  const auto reader = row_format(layout).reader(headless, Selection::all(headless), budget);
  reader->start(batch);
  Buffer<char> scratch(budget);
  std::vector<std::string> values;
  for (const Cell& cell : reader->row(0)) values.emplace_back(cell.value(scratch));
  if (reader->is_rejected(0)) return std::nullopt;
  return values;
}

}  // namespace linemill
