#pragma once

#include <memory>
#include <span>

#include "steps/key_set.hpp"
#include "table/row_format.hpp"
#include "table/split_key.hpp"

namespace linemill {

// One worker's keys for a batch. A key is the field's value alone: 1 and "1" in JSON share a name.
class FieldValues {
 public:
  FieldValues(const SplitKey& field, Budget& budget)
      : field_(field),
        budget_(budget),
        text_(budget),
        bounds_(budget),
        hashes_(budget),
        scratch_(budget) {}

  void read(Batch& batch) {
    count_ = batch.size();
    if (count_ == 0) return;
    if (batch.layout != layout_) {
      layout_ = batch.layout;
      reader_ = row_format(*layout_).reader(*layout_, field_.select(*layout_), budget_);
    }
    std::uint32_t* const bounds = bounds_.reserve(count_ + 1);
    KeySet::Hash* const hashes = hashes_.reserve(count_);
    bounds[0] = 0;
    reader_->start(batch);
    for (std::size_t i = 0; i < count_; ++i) {
      const std::string_view value = reader_->row(i)[0].value(scratch_);
      bounds[i + 1] = bounds[i] + value.size();
      copy_padded(text_.reserve(bounds[i + 1], bounds[i]) + bounds[i], value);
      hashes[i] = KeySet::hash(value);
    }
  }

  std::span<const KeySet::Hash> hashes() const { return {hashes_.data(), count_}; }
  std::string_view operator[](std::size_t i) const {
    return {text_.data() + bounds_[i], bounds_[i + 1] - bounds_[i]};
  }

 private:
  const SplitKey& field_;
  Budget& budget_;
  std::shared_ptr<const Layout> layout_;
  std::unique_ptr<RowReader> reader_;
  Buffer<char> text_;
  Buffer<std::uint32_t> bounds_;
  Buffer<KeySet::Hash> hashes_;
  Buffer<char> scratch_;
  std::size_t count_ = 0;
};

}  // namespace linemill
