#pragma once

#include "table/row_format.hpp"

// Plain text, TSV and CSV: rows whose fields are told apart by position.
namespace linemill {

inline constexpr std::string_view kMalformedQuotes =
    "a quoted field does not end at its closing quote, or has none";

const RowFormat& delimited_format();

std::unique_ptr<RowReader> make_delimited_reader(const Layout& layout, const Selection& selection,
                                                 Budget& budget);

}  // namespace linemill
