#pragma once

#include "steps/stage.hpp"

namespace linemill {

// A stage that depends on the layout of its records, which is known only once the input's first
// rows have been read. Each fork binds itself to the layout when it first meets it.
class TableStage : public Stage {
 public:
  void apply(Batch& batch) final {
    // A batch that fails here has no layout, so that no header is written for it.
    if (auto layout = std::move(batch.layout); layout && layout != from_) {
      from_.reset();
      auto changed = bind(*layout, batch);
      to_ = changed ? std::make_shared<const Layout>(std::move(*changed)) : layout;
      from_ = std::move(layout);
      batch.layout = to_;
    } else if (layout) {
      batch.layout = to_;
    }
    if (batch.layout || is_ordered()) process(batch);
  }

 protected:
  // Returns the layout of the stage's output, if it differs.
  virtual std::optional<Layout> bind(const Layout& layout, const Batch& batch) = 0;
  // An ordered stage also gets the batches that have no layout yet. They are empty.
  virtual void process(Batch& batch) = 0;

  const Layout& input_layout() const { return *from_; }

 private:
  std::shared_ptr<const Layout> from_;
  std::shared_ptr<const Layout> to_;
};

}  // namespace linemill
