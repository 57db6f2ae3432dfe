// --keep and --drop.

#include "simd/slice.hpp"

#include <algorithm>

#include "format/position_list.hpp"
#include "simd/utf8.hpp"
#include "steps/stage.hpp"

namespace linemill {
namespace {

// What to leave out of a line of each ordinary length, worked out once.
struct GapTable {
  GapTable(std::string_view list_text, bool keep) : list(list_text), invert(keep) {
    // A very long list gets a shorter table, to bound its size and the time to build it.
    constexpr std::size_t kMostLengths = 1024;
    constexpr std::size_t kMostGaps = 32 * 1024;
    lengths = std::clamp<std::size_t>(kMostGaps / list.ranges().size(), 1, kMostLengths);
    std::vector<simd::Piece> row;
    for (std::size_t length = 0; length < lengths; ++length) {
      list.resolve(length, invert, row);
      width = std::max(width, row.size());
    }
    for (std::size_t length = 0; length < lengths; ++length) {
      list.resolve(length, invert, row);
      row.resize(width, {static_cast<std::uint32_t>(length), 0});
      gaps.insert(gaps.end(), row.begin(), row.end());
    }
  }

  PositionList list;
  bool invert;
  std::size_t lengths;
  std::size_t width = 1;
  std::vector<simd::Piece> gaps;
};

class Slice final : public Stage, private simd::SlicePlan {
 public:
  Slice(std::shared_ptr<const GapTable> plan, const StageContext& context)
      : plan_(std::move(plan)),
        context_(context),
        first_bytes_(context.budget),
        characters_before_(context.budget),
        word_of_(context.budget) {
    table = plan_->gaps.data();
    lengths = plan_->lengths;
    width = plan_->width;
  }

  std::unique_ptr<Stage> fork() const override { return std::make_unique<Slice>(plan_, context_); }

  void apply(Batch& batch) override {
    batch.text();
    std::optional<simd::CharacterIndex> index;
    if (!context_.text.bytes && !batch.is_ascii()) index = index_characters(batch);
    const Lines lines = batch.lines();
    simd::slice(lines, *this, index ? &*index : nullptr, batch.spare_text(lines.text_size),
                batch.spare_stops(lines.count));
    batch.adopt_shortened();
  }

 private:
  std::span<const simd::Piece> gaps_of(std::size_t length) override {
    plan_->list.resolve(length, plan_->invert, long_line_gaps_);
    return long_line_gaps_;
  }

  static void reject_invalid_lines(Batch& batch) {
    const Lines lines = batch.lines();
    for (std::size_t i = 0; i < lines.count; ++i) {
      if (simd::is_utf8(lines.content(i))) continue;
      batch.reject(i, "the line is not UTF-8; use --bytes, or name its --encoding");
    }
    batch.settle();
  }

  simd::CharacterIndex index_characters(Batch& batch) {
    if (!simd::is_utf8(batch.text())) reject_invalid_lines(batch);
    const std::string_view text = batch.text();
    const std::size_t words = simd::CharacterIndex::words(text.size());
    const simd::CharacterIndex index{first_bytes_.reserve(words), characters_before_.reserve(words),
                                     word_of_.reserve(simd::CharacterIndex::samples(text.size()))};
    simd::index_characters(text, index);
    return index;
  }

  std::shared_ptr<const GapTable> plan_;
  StageContext context_;
  std::vector<simd::Piece> long_line_gaps_;
  Buffer<std::uint64_t> first_bytes_;
  Buffer<std::uint32_t> characters_before_;
  Buffer<std::uint32_t> word_of_;
};

template <bool kKeeps>
std::unique_ptr<Stage> make_slice(const Step& step, const StageContext& context) {
  return std::make_unique<Slice>(std::make_shared<GapTable>(step.arguments[0], kKeeps), context);
}

}  // namespace

extern const StepKind kKeep{"keep", "LIST", "keep the listed characters of each line",
                            make_slice<true>, StepKind::Scope::text_rewrite};
extern const StepKind kDrop{"drop", "LIST", "remove the listed characters of each line",
                            make_slice<false>, StepKind::Scope::text_rewrite};

}  // namespace linemill
