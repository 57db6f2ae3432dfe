#pragma once

#include "table/row_format.hpp"

// JSON Lines. A selection's names are paths; with `invert`, a row's cells are the pieces of the
// record that remain without those members.
namespace linemill {

const RowFormat& json_format();

std::unique_ptr<RowReader> make_json_reader(const Selection& selection, Budget& budget);

// Each once, in order. Nothing if the record is not a valid JSON object.
std::optional<std::vector<std::string>> json_keys(std::string_view record, Budget& budget);

}  // namespace linemill
