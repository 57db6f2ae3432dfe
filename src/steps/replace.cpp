// --replace and --extract.

#include "format/splicer.hpp"
#include "steps/search/line_search.hpp"
#include "steps/search/replacement.hpp"
#include "steps/stage.hpp"

namespace linemill {
namespace {

class Replace final : public Stage {
 public:
  Replace(const LineSearch& search, Replacement text) : search_(search), text_(std::move(text)) {}

  std::unique_ptr<Stage> fork() const override { return std::make_unique<Replace>(search_, text_); }

  void apply(Batch& batch) override {
    if (!search_.scan(batch)) return;
    Splicer splicer(batch);
    const std::size_t size = text_.has_groups() ? 0 : search_.prefilter.exact_size();
    search_.for_each_candidate(batch, [&](std::size_t index, std::size_t offset) {
      size > 0 ? replace_needles(splicer, index, offset, size) : replace_matches(splicer, index);
    });
    splicer.finish();
  }

 private:
  template <class Group>
  void replace(Splicer& splicer, std::size_t index, std::string_view match, Group group) const {
    splicer.cut(index, match);
    text_.fill_in(group, [&](std::string_view piece) { splicer.insert(piece); });
  }

  void replace_needles(Splicer& splicer, std::size_t index, std::size_t at, std::size_t size) {
    const std::size_t end = splicer.lines().content_stop(index);
    for (; at < end; at = search_.prefilter.find(at + size, end)) {
      const std::string_view match(splicer.lines().text + at, size);
      replace(splicer, index, match, [&](std::size_t) { return match; });
    }
  }

  void replace_matches(Splicer& splicer, std::size_t index) {
    Matcher& matcher = search_.matcher;
    const Prefilter& prefilter = search_.prefilter;
    const std::size_t end = splicer.lines().content_stop(index);
    for (bool found = search_.find_match(index); found; found = matcher.next_match()) {
      const std::string_view match = matcher.group(0);
      replace(splicer, index, match, [&](std::size_t number) { return matcher.group(number); });
      const std::size_t rest = match.data() + match.size() - splicer.lines().text;
      if (prefilter.has_needles() && prefilter.find(rest, end) == end) break;
    }
  }

  LineSearch search_;
  Replacement text_;
};

class Extract final : public Stage {
 public:
  Extract(const LineSearch& search, Replacement text)
      : search_(search), text_(std::move(text)), kept_(search.budget()) {}

  std::unique_ptr<Stage> fork() const override { return std::make_unique<Extract>(search_, text_); }

  void apply(Batch& batch) override {
    if (!search_.scan_to_keep(batch)) return batch.keep_first(0);
    const Lines lines = batch.lines();
    std::uint32_t* const kept = kept_.reserve(lines.count);
    std::uint32_t* const stops = batch.spare_stops(lines.count);
    batch.spare_text(lines.text_size);
    std::size_t count = 0;
    std::size_t size = 0;
    const auto write = [&](std::string_view piece) {
      size += piece.copy(batch.spare_text(size + piece.size(), size) + size, piece.size());
    };
    search_.for_each_candidate(batch, [&](std::size_t index, std::size_t /*offset*/) {
      if (!search_.find_match(index)) return;
      text_.fill_in([&](std::size_t number) { return search_.matcher.group(number); }, write);
      write(lines.ending(index));
      kept[count] = index;
      stops[count++] = size;
    });
    batch.keep_only(kept, count);
    batch.adopt_spare();
  }

 private:
  LineSearch search_;
  Replacement text_;
  Buffer<std::uint32_t> kept_;
};

template <class Kind>
std::unique_ptr<Stage> make_with_text(const Step& step, const StageContext& context) {
  const auto regex = std::make_shared<Regex>(step.arguments[0], context.text);
  return std::make_unique<Kind>(LineSearch(regex, context.budget),
                                Replacement(step.arguments[1], *regex, context.text));
}

}  // namespace

extern const StepKind kReplace{"replace",
                               "RE TEXT",
                               "replace every match; $1 is its first group",
                               make_with_text<Replace>,
                               StepKind::Scope::text_rewrite,
                               StepKind::Needs::nothing,
                               true};
extern const StepKind kExtract{"extract",
                               "RE TEXT",
                               "write TEXT for each line's first match",
                               make_with_text<Extract>,
                               StepKind::Scope::text_rewrite,
                               StepKind::Needs::nothing,
                               true};

}  // namespace linemill
