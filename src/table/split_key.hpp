#pragma once

#include <linemill/job.hpp>

#include "table/selection.hpp"

namespace linemill {

// The FIELD of --split-by. It is read from the finished records, but means what it meant before
// they were converted.
class SplitKey {
 public:
  SplitKey(std::string_view field, Format input)
      : field_(FieldList::of_one(field)), from_columns_(input != Format::jsonl) {}

  Selection select(const Layout& layout) const;

 private:
  FieldList field_;
  bool from_columns_;
};

}  // namespace linemill
