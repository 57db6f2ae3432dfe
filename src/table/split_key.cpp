#include "table/split_key.hpp"

#include "base/error.hpp"
#include "table/row_format.hpp"

namespace linemill {

Selection SplitKey::select(const Layout& layout) const {
  if (!from_columns_ || !row_format(layout).has_paths()) return field_.select(layout);
  Layout table = layout;
  table.format = Format::csv;
  Selection selection = field_.select(table);
  if (selection.names.empty()) {
    if (!selection.is_fixed)
      fail_usage("without a header, JSON output is split by a position from the left");
    selection.names = {std::to_string(selection.indexes_for(0)[0] + 1)};
  }
  return selection;
}

}  // namespace linemill
