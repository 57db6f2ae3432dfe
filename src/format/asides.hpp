#pragma once

#include <functional>
#include <span>

#include "format/batch.hpp"

// Rows that are no records leave a batch before the steps, and return after them.
namespace linemill {

// Moves the records for which `kind_of(content)` gives a kind to the batch's notes.
template <class KindOf>
void set_aside(Batch& batch, KindOf kind_of) {
  const Lines lines = batch.lines();
  std::size_t first = 0;
  while (first < lines.count && !kind_of(lines.content(first))) ++first;
  if (first == lines.count) return;
  batch.keep_if([&](std::size_t i) {
    const std::optional<Aside::Kind> kind = i < first ? std::nullopt : kind_of(lines.content(i));
    if (kind) {
      batch.notes.asides.push_back(
          {*kind, batch.place_of(i), std::string(lines.content(i)), std::string(lines.ending(i))});
    }
    batch.rows_set_aside += kind ? 1 : 0;
    return !kind;
  });
}

// Puts them back, and notes their indexes.
void restore_asides(Batch& batch);

// Makes the rows the records of `batch`.
void assign_rows(Batch& batch, std::span<const Aside> rows);

// Has `rewrite` work on the rows as it would on records, in `scratch`. A row that it drops stays as
// it was. If it fails on one, returns that stop, whose place is the row's index.
std::optional<Stop> rewrite_rows(std::span<Aside> rows, Batch& scratch,
                                 const std::function<void(Batch&)>& rewrite);

}  // namespace linemill
