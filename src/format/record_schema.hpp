#pragma once

#include <linemill/records/schema.hpp>
#include <string>
#include <vector>

#include "format/layout.hpp"

// The types of a layout of binary records. Layout::columns has the names, which may repeat until
// they reach a file, so those in Layout::schema do not count. Without a schema, all are strings.
namespace linemill {

// One for each column, and at least one. A file of bare values has one column.
std::vector<records::Type> column_types(const Layout& layout);
void set_column_types(Layout& layout, std::vector<records::Type> types);

// What a file of these records stores. Throws a usage Error if two columns have one name.
std::string file_schema(const Layout& layout);

}  // namespace linemill
