#pragma once

#include <memory>
#include <optional>

#include "table/row_format.hpp"

namespace linemill {

// The layout of rows that are written anew from the values of their cells, in `format`.
Layout made_up_layout(const Layout& from, Format format, std::vector<std::string> columns, char eol,
                      Budget& budget);

// Rewrites records as some of their fields, in their own format or another.
class Projection {
 public:
  // `eol` ends converted rows.
  Projection(const Layout& from, const Selection& selection, std::optional<Format> to, char eol,
             Budget& budget);

  const Layout& layout() const { return layout_; }
  void apply(Batch& batch);

 private:
  void keep_format(const Layout& from, const Selection& selection, Budget& budget);

  Layout layout_;
  bool converts_;
  std::unique_ptr<RowReader> reader_;
  std::unique_ptr<RowWriter> writer_;
};

// Titles and empty rows would not fit once the columns have changed.
void drop_fillers(std::vector<Aside>& rows);

}  // namespace linemill
