#pragma once

#include "format/rewrite.hpp"
#include "table/row_format.hpp"

namespace linemill {

// The loop of every RowWriter: `write(index, row, out)` appends the content of each new record.
// It is flattened so that the writer's cursor stays in registers.
template <class Write>
[[gnu::flatten]] void write_rows(Batch& batch, RowReader& reader, const RowWriter::Style& style,
                                 Write write) {
  reader.start(batch);
  if (style.keep_endings) {
    return rewrite_each(batch, [&](std::size_t index, std::string_view, LineWriter& out) {
      write(index, reader.row(index), out);
    });
  }
  BatchRewrite(batch).run([&](detail::Rewrite& rewrite) {
    std::size_t index = 0;
    rewrite.each<false>([&, eol = style.eol](std::string_view, LineWriter& out) {
      write(index, reader.row(index), out);
      out.push_back(eol);
      ++index;
    });
  });
  batch.end_all_with(style.eol);
}

}  // namespace linemill
