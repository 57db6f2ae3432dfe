#pragma once

#include <functional>
#include <optional>

#include "base/error.hpp"
#include "steps/key_set.hpp"
#include "steps/stage.hpp"
#include "table/row_format.hpp"

namespace linemill {

// The keys that a step has met, shared by its forks.
struct KnownKeys {
  explicit KnownKeys(const StageContext& context) : order(context.gate), keys(context.budget) {}

  Turnstile order;
  KeySet keys;
};

// One worker's keys for a batch: whole records, or the values of some fields. Keys of several
// fields are encoded so that they sort by their bytes as they would field by field.
class BatchKeys {
 public:
  explicit BatchKeys(Budget& budget);

  // Without this call, the keys are the records.
  void use_fields(const Layout& layout, const Selection& selection);

  // Finds and hashes the keys, which needs no turn. Rejected records leave the batch.
  void read(Batch& batch);

  // In a turn: adds the keys, and calls `visit(index, entry)` for each. If memory runs out, stops
  // the job there with a message that says how far `step` got.
  template <class Visit>
  void insert_into(KeySet& set, Batch& batch, std::string_view step, Visit visit) {
    std::size_t at = 0;
    try {
      set.for_each_prefetched({hashes_.data(), keys_.count}, [&](std::size_t i) {
        at = i;
        visit(i, set.insert(keys_.content(i), hashes_[i]));
      });
    } catch (const Error& error) {
      give_up(batch, at, step, set.size(), error);
    }
  }

  // Calls `use(value, kind)` for each field of a key.
  void decode(std::string_view key,
              const std::function<void(std::string_view, Cell::Kind)>& use) const;

 private:
  void read_fields(Batch& batch);
  std::size_t append(std::size_t size, const Cell& cell);
  void give_up(Batch& batch, std::size_t index, std::string_view step, std::size_t count,
               const Error& error) const;

  Budget& budget_;
  std::unique_ptr<RowReader> reader_;
  bool is_bare_ = false;  // one field that is always text, whose value is the key as it is
  Lines keys_;
  Buffer<char> text_;
  Buffer<std::uint32_t> bounds_;
  Buffer<std::uint8_t> no_endings_;
  Buffer<KeySet::Hash> hashes_;
  Buffer<char> scratch_;
};

}  // namespace linemill
