// --tr and --delete.

#include <algorithm>
#include <numeric>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "format/splicer.hpp"
#include "simd/bytes.hpp"
#include "steps/character_set.hpp"
#include "steps/stage.hpp"

namespace linemill {
namespace {

constexpr char32_t kDeleted = 0xffff'ffff;

// What becomes of each character.
struct Translation {
  // A `to` that is too short repeats its last character.
  Translation(const std::u32string& from, const std::u32string& to, bool bytes)
      : deletes(to == std::u32string{kDeleted}) {
    result.resize(std::max<std::size_t>(from.empty() ? 0 : std::ranges::max(from) + 1, 0x100));
    std::iota(result.begin(), result.end(), 0);
    for (std::size_t i = 0; i < from.size(); ++i) result[from[i]] = to[std::min(i, to.size() - 1)];

    std::iota(byte_map.begin(), byte_map.end(), 0);
    const char32_t byte_limit = bytes ? 0x100 : 0x80;
    simd::ByteSet first_bytes;
    for (char32_t code = 0; code < result.size(); ++code) {
      if (result[code] == code) continue;
      first_bytes.set(code < byte_limit ? code
                                        : static_cast<std::uint8_t>(character_text(code)[0]));
      const bool by_byte = code < byte_limit && (deletes || result[code] < byte_limit);
      if (by_byte) byte_map[code] = result[code];
      by_bytes &= by_byte;
      ascii_by_bytes &= by_byte || code >= byte_limit;
    }
    changed = simd::Probe(first_bytes, 0);
    changes_endings = first_bytes['\n'] || first_bytes['\r'] || first_bytes['\0'];
  }

  bool deletes;
  std::vector<char32_t> result;  // by code; those past its end stay
  simd::Probe changed;           // holds for the first byte of each character that changes
  bool changes_endings;          // would change them, that is, were they not spared
  // Whether all text, or at least ASCII text, can be done byte by byte.
  bool by_bytes = true;
  bool ascii_by_bytes = true;
  simd::ByteMap byte_map{};
};

class Translate final : public Stage {
 public:
  Translate(std::shared_ptr<const Translation> plan, Budget& budget)
      : plan_(std::move(plan)), budget_(budget), marks_(budget) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<Translate>(plan_, budget_);
  }

  void apply(Batch& batch) override {
    const bool by_bytes = plan_->by_bytes || (plan_->ascii_by_bytes && batch.is_ascii());
    if (by_bytes && !plan_->deletes) return map_bytes(batch);
    if (!mark_changes(batch)) return;
    by_bytes ? delete_bytes(batch) : change_characters(batch);
  }

 private:
  // Calls `visit(offset)` for each byte of each ending, if the translation would touch any.
  template <class Visit>
  void for_each_ending_byte(Batch& batch, Visit visit) const {
    if (!plan_->changes_endings) return;
    const Lines lines = batch.lines();
    for (std::size_t i = 0; i < lines.count; ++i) {
      for (std::size_t at = lines.content_stop(i); at < lines.stops[i]; ++at) visit(at);
    }
  }

  void map_bytes(Batch& batch) const {
    const std::string_view text = batch.text();
    char* const out = batch.spare_text(text.size());
    simd::map_bytes(text, plan_->byte_map, out);
    for_each_ending_byte(batch, [&](std::size_t at) { out[at] = text[at]; });
    batch.adopt_spare_text();
  }

  bool mark_changes(Batch& batch) {
    const std::string_view text = batch.text();
    std::uint64_t* const marks = marks_.reserve(simd::bitmap_words(text.size()));
    if (!simd::mark(text, {&plan_->changed, 1}, marks, simd::Marking::anew)) return false;
    for_each_ending_byte(batch,
                         [&](std::size_t at) { marks[at / 64] &= ~(std::uint64_t{1} << at % 64); });
    return true;
  }

  void delete_bytes(Batch& batch) const {
    const Lines lines = batch.lines();
    simd::remove_marked(batch.text(), marks_.data(), {lines.stops, lines.count},
                        batch.spare_text(lines.text_size), batch.spare_stops(lines.count));
    batch.adopt_shortened();
  }

  void change_characters(Batch& batch) const {
    Splicer splicer(batch);
    const Lines lines = splicer.lines();
    const std::span<const char32_t> result = plan_->result;
    char bytes[kPadding] = {};
    std::size_t i = 0;
    for (std::size_t at = 0;
         (at = simd::next_mark(marks_.data(), at, lines.text_size)) < lines.text_size;) {
      while (lines.stops[i] <= at) ++i;
      const char* const here = lines.text + at;
      const Character found = first_character({here, lines.content_stop(i) - at});
      at += found.size;
      if (found.code >= result.size() || result[found.code] == found.code) continue;
      if (is_continuation(*here) && is_inside_character(lines.content(i), here)) continue;
      splicer.cut(i, {here, found.size});
      if (!plan_->deletes) splicer.insert({bytes, put_character(result[found.code], bytes)});
    }
    splicer.finish();
  }

  // A set may name a stray whose byte also occurs within valid characters.
  static bool is_inside_character(std::string_view content, const char* byte) {
    const std::size_t offset = byte - content.data();
    for (std::size_t back = 1; back <= std::min<std::size_t>(offset, 3); ++back) {
      if (first_character(content.substr(offset - back)).size > back) return true;
    }
    return false;
  }

  std::shared_ptr<const Translation> plan_;
  Budget& budget_;
  Buffer<std::uint64_t> marks_;
};

std::unique_ptr<Stage> make_translate(const std::u32string& from, const std::u32string& to,
                                      const StageContext& context) {
  return std::make_unique<Translate>(std::make_shared<Translation>(from, to, context.text.bytes),
                                     context.budget);
}

std::unique_ptr<Stage> make_tr(const Step& step, const StageContext& context) {
  const std::u32string from = expand_set(step.arguments[0], context.text.bytes);
  const std::u32string to = expand_set(step.arguments[1], context.text.bytes, from.size());
  if (to.empty() && !from.empty()) fail_usage("TO is empty; use --delete to remove characters");
  return make_translate(from, to, context);
}

std::unique_ptr<Stage> make_delete(const Step& step, const StageContext& context) {
  return make_translate(expand_set(step.arguments[0], context.text.bytes), {kDeleted}, context);
}

}  // namespace

extern const StepKind kTr{"tr", "FROM TO", "turn each character of FROM into its partner in TO",
                          make_tr, StepKind::Scope::text_rewrite};
extern const StepKind kDelete{"delete", "SET", "remove these characters", make_delete,
                              StepKind::Scope::text_rewrite};

}  // namespace linemill
