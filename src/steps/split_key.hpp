#pragma once

#include <linemill/job.hpp>

#include "table/selection.hpp"

namespace linemill {

// The FIELD of --split-by. It is read from the finished records, but means what it meant before
// they were converted.
class SplitKey {
 public:
  // `from_columns`: the input was not JSON.
  SplitKey(std::string_view field, bool from_columns)
      : field_(FieldList::of_one(field)), from_columns_(from_columns) {}

  Selection select(const Layout& layout) const;

 private:
  FieldList field_;
  bool from_columns_;
};

}  // namespace linemill
