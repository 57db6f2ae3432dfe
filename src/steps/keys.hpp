#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "steps/key_set.hpp"
#include "steps/stage.hpp"
#include "table/row_format.hpp"

namespace linemill {

// The keys that a step has met, shared by its forks. They are spread over several sets by their
// hash, and a batch takes its turn at one after another, so that as many workers can be at work.
struct KnownKeys {
  static constexpr std::size_t kSets = 8;

  struct Set {
    explicit Set(const StageContext& context)
        : order(context.gate), keys(context.budget), counts(context.budget) {}

    Turnstile order;
    KeySet keys;
    Buffer<std::uint64_t> counts;  // by the key's id, for a step that counts
  };

  explicit KnownKeys(const StageContext& context) : gate(context.gate) {
    while (sets.size() < kSets) sets.emplace_back(context);
  }

  Gate& gate;
  std::deque<Set> sets;
  std::size_t size = 0;  // changed in the last set's turn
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

  // The same for records that are a key and how often it was met, as pack_counted() gives them.
  void read_counted(Batch& batch);
  static constexpr std::size_t kCountSize = sizeof(std::uint64_t);
  static void pack_counted(std::string_view key, std::uint64_t count, char* out);

  // Adds the keys, and with `counts` counts them. If memory runs out, stops the job there with a
  // message that says how far `step` got.
  void insert_into(KnownKeys& known, Batch& batch, std::string_view step, bool counts);
  // Whether that met this record's key for the first time.
  bool was_new(std::size_t index) const { return new_[index] != 0; }

  // Calls `use(value, kind)` for each field of a key.
  void decode(std::string_view key,
              const std::function<void(std::string_view, Cell::Kind)>& use) const;

 private:
  void read_fields(Batch& batch);
  void sort_by_set();
  std::uint64_t count_of(std::size_t index) const;
  std::size_t append(std::size_t size, const Cell& cell);
  void insert_into(KnownKeys::Set& set, std::size_t& at, std::size_t end, bool counts);

  Budget& budget_;
  std::unique_ptr<RowReader> reader_;
  bool is_bare_ = false;     // one field that is always text, whose value is the key as it is
  bool has_counts_ = false;  // after the keys
  Lines keys_;
  Buffer<char> text_;
  Buffer<std::uint32_t> bounds_;
  Buffer<std::uint8_t> ending_sizes_;
  Buffer<KeySet::Hash> hashes_;
  Buffer<char> scratch_;
  Buffer<std::uint8_t> new_;

  // In the order of their sets.
  std::size_t set_stops_[KnownKeys::kSets] = {};
  Buffer<std::uint32_t> indexes_;
  Buffer<KeySet::Hash> sorted_hashes_;
  Buffer<KeySet::Id> ids_;
};

}  // namespace linemill
