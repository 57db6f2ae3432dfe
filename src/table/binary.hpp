#pragma once

#include "table/row_format.hpp"

// Binary records as rows.
namespace linemill {

const RowFormat& binary_format();

// With `verbatim`, a cell is a field's stored bytes. Otherwise a string is text, an empty optional
// is missing, NaN and the infinities are text, and all else is a JSON literal.
std::unique_ptr<RowReader> make_binary_reader(const Layout& layout, const Selection& selection,
                                              bool verbatim, Budget& budget);

}  // namespace linemill
