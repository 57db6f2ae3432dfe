#pragma once

#include <algorithm>
#include <linemill/line_writer.hpp>

#include "format/batch.hpp"

namespace linemill {

// Rewrites a batch's records through a LineWriter.
class BatchRewrite final : public detail::Rewrite {
 public:
  explicit BatchRewrite(Batch& batch) : batch_(batch) {
    lines = batch.lines();
    stops = batch.spare_stops(lines.count);
    grow(0, lines.text_size);
  }

  void grow(std::size_t used, std::size_t more) override {
    // The slack makes growth rare, and the buffer itself grows in proportion.
    const std::size_t size = std::max(used + more, std::min(used + more + used / 8, kLargestBatch));
    text = batch_.spare_text(size, used);
    limit = text + size;
  }

  // Runs `fill(*this)` and makes its work the batch's records. If it throws, the job ends at the
  // record that it had reached.
  template <class Fill>
  void run(Fill&& fill) {
    try {
      fill(*this);
    } catch (...) {
      batch_.fail(done, std::current_exception());
      batch_.keep_first(done);
    }
    batch_.adopt_spare();
  }

 private:
  Batch& batch_;
};

// Replaces each record's content with what `function(index, content, writer)` appends.
template <class Function>
void rewrite_each(Batch& batch, Function function) {
  BatchRewrite(batch).run([&](detail::Rewrite& rewrite) {
    std::size_t index = 0;
    rewrite.each(
        [&](std::string_view content, LineWriter& out) { function(index++, content, out); });
  });
}

}  // namespace linemill
