// --unique.

#include "base/error.hpp"
#include "steps/key_set.hpp"
#include "steps/stage.hpp"

namespace linemill {
namespace {

struct Seen {
  explicit Seen(const StageContext& context) : order(context.gate), keys(context.budget) {}

  Turnstile order;
  KeySet keys;
};

class Unique final : public Stage {
 public:
  Unique(std::shared_ptr<Seen> seen, const StageContext& context)
      : seen_(std::move(seen)), context_(context), hashes_(context.budget), kept_(context.budget) {}

  std::unique_ptr<Stage> fork() const override { return std::make_unique<Unique>(seen_, context_); }

  void apply(Batch& batch) override {
    const Lines lines = batch.lines();
    KeySet::Hash* const hashes = hashes_.reserve(lines.count);
    for (std::size_t i = 0; i < lines.count; ++i) hashes[i] = KeySet::hash(lines.content(i));
    kept_.reserve(lines.count);
    batch.keep_only(kept_.data(), find_new_records(batch));
  }

  bool is_ordered() const override { return true; }

 private:
  std::size_t find_new_records(Batch& batch) {
    const Lines lines = batch.lines();
    KeySet& keys = seen_->keys;
    std::size_t count = 0;
    const auto turn = seen_->order.enter(batch.ticket);
    try {
      keys.for_each_prefetched({hashes_.data(), lines.count}, [&](std::size_t i) {
        kept_[count] = i;
        count += keys.insert(lines.content(i), hashes_[i]).is_new ? 1 : 0;
      });
    } catch (const Error& error) {
      batch.stop_at(
          {batch.place_of(kept_[count]),
           fmt::format("--unique stopped after {} distinct records: {}", keys.size(), error.what()),
           {}});
      context_.gate.close_from(batch.ticket.sequence + 1);
    }
    return count;
  }

  std::shared_ptr<Seen> seen_;
  StageContext context_;
  Buffer<KeySet::Hash> hashes_;
  Buffer<std::uint32_t> kept_;
};

std::unique_ptr<Stage> make_unique_stage(const Step& /*step*/, const StageContext& context) {
  return std::make_unique<Unique>(std::make_shared<Seen>(context), context);
}

}  // namespace

extern const StepKind kUnique{"unique", "", "keep the first of each distinct record",
                              make_unique_stage};

}  // namespace linemill
