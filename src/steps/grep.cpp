// --grep, --grep-out and --grep-file.

#include <algorithm>
#include <optional>

#include "simd/utf8.hpp"
#include "steps/list_file.hpp"
#include "steps/search/letter_case.hpp"
#include "steps/search/line_search.hpp"
#include "steps/search/literal_set.hpp"
#include "steps/stage.hpp"

namespace linemill {
namespace {

class Grep final : public Stage {
 public:
  Grep(const LineSearch& search, bool invert)
      : search_(search), invert_(invert), kept_(search.budget()) {}

  std::unique_ptr<Stage> fork() const override { return std::make_unique<Grep>(search_, invert_); }

  void apply(Batch& batch) override {
    if (!(invert_ ? search_.scan(batch) : search_.scan_to_keep(batch))) {
      if (!invert_) batch.keep_first(0);
      return;
    }
    const std::size_t size = batch.lines().count;
    std::uint32_t* const kept = kept_.reserve(size);
    std::size_t count = 0;
    std::size_t undecided = 0;
    const auto pass_over = [&](std::size_t end) {
      while (invert_ && undecided < end) kept[count++] = undecided++;
    };
    search_.for_each_candidate(batch, [&](std::size_t index, std::size_t /*offset*/) {
      if (!search_.has_match(index)) return;
      pass_over(index);
      undecided = index + 1;
      if (!invert_) kept[count++] = index;
    });
    pass_over(size);
    batch.keep_only(kept, count);
  }

 private:
  LineSearch search_;
  bool invert_;
  Buffer<std::uint32_t> kept_;
};

// Many literals, folded if case is ignored.
struct LongList {
  LongList(std::string_view list, const StageContext& context) : literals(context.budget) {
    Buffer<char> folded(context.budget);
    if (context.text.ignore_case) {
      folder.emplace(list, context.text.bytes);
      char* const copy = folded.reserve(list.size());
      list = folder->fold({copy, list.copy(copy, list.size())}, copy);
    }
    ListEntries entries(list, context.text.eol);
    for (auto entry = entries.next(); !entry.empty(); entry = entries.next()) literals.add(entry);
    literals.seal();
  }

  std::optional<CaseFolder> folder;
  LiteralSet literals;
};

class GrepLongList final : public Stage {
 public:
  GrepLongList(std::shared_ptr<const LongList> list, bool invert, Budget& budget)
      : list_(std::move(list)), invert_(invert), budget_(budget), folded_(budget) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<GrepLongList>(list_, invert_, budget_);
  }

  void apply(Batch& batch) override {
    const Lines lines = batch.lines();
    if (list_->folder) folded_.reserve(lines.text_size);
    batch.keep_if([&](std::size_t i) {
      const std::string_view content = lines.content(i);
      return invert_ != list_->literals.occurs_in(
                            list_->folder ? list_->folder->fold(content, folded_.data()) : content);
    });
  }

 private:
  std::shared_ptr<const LongList> list_;
  bool invert_;
  Budget& budget_;
  Buffer<char> folded_;
};

std::unique_ptr<Stage> make_search(std::string_view pattern, const TextOptions& options,
                                   bool invert, Budget& budget) {
  const LineSearch search(std::make_shared<Regex>(pattern, options), budget);
  return std::make_unique<Grep>(search, invert);
}

std::unique_ptr<Stage> make_list_search(std::string_view list, bool invert,
                                        const StageContext& context) {
  return std::make_unique<GrepLongList>(std::make_shared<LongList>(list, context), invert,
                                        context.budget);
}

// The literals of a pattern like "ab|cd|ef", if they are more than a vector search can take. PCRE2
// would try them one by one at every position.
std::optional<std::string> as_long_list(std::string_view pattern) {
  if (!simd::is_utf8(pattern)) return std::nullopt;
  std::string list = "\n";
  std::size_t count = 1;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool escaped = pattern[at] == '\\' && at + 1 < pattern.size();
    const char byte = pattern[escaped ? ++at : at];
    if (byte == '|' && !escaped && list.back() != '\n') {
      list += '\n';
      ++count;
    } else if (escaped == is_special_in_regex(byte) && byte != '\n' && byte != '\r' &&
               byte != '\0') {
      list += byte;
    } else {
      return std::nullopt;
    }
  }
  return count > kMostNeedles && list.back() != '\n' ? std::optional(list) : std::nullopt;
}

template <bool kInvert>
std::unique_ptr<Stage> make_grep(const Step& step, const StageContext& context) {
  const auto list = context.text.fixed_strings ? std::nullopt : as_long_list(step.arguments[0]);
  if (list) return make_list_search(*list, kInvert, context);
  return make_search(step.arguments[0], context.text, kInvert, context.budget);
}

// A few literals are found faster as a pattern, with a vector search for each.
std::optional<std::string> as_pattern(std::string_view list, Eol eol) {
  constexpr std::size_t kMostBytes = 4096;
  if (list.size() > kMostBytes || !simd::is_utf8(list)) return std::nullopt;
  std::string pattern;
  std::size_t count = 0;
  ListEntries entries(list, eol);
  for (auto entry = entries.next(); !entry.empty(); entry = entries.next()) {
    if (count++ > 0) pattern += '|';
    pattern += escaped_for_regex(entry);
  }
  return count > 0 && count <= kMostNeedles ? std::optional(pattern) : std::nullopt;
}

std::unique_ptr<Stage> make_grep_file(const Step& step, const StageContext& context) {
  if (const auto pattern = as_pattern(*step.list, context.text.eol)) {
    TextOptions options = context.text;
    options.fixed_strings = false;
    return make_search(*pattern, options, false, context.budget);
  }
  return make_list_search(*step.list, false, context);
}

}  // namespace

extern const StepKind kGrep{"grep",
                            "RE",
                            "keep the lines that match",
                            make_grep<false>,
                            StepKind::Scope::text_filter,
                            StepKind::Needs::nothing,
                            true};
extern const StepKind kGrepOut{"grep-out",
                               "RE",
                               "remove the lines that match",
                               make_grep<true>,
                               StepKind::Scope::text_filter,
                               StepKind::Needs::nothing,
                               true};
extern const StepKind kGrepFile{"grep-file",
                                "FILE",
                                "keep the lines that hold any line of FILE",
                                make_grep_file,
                                StepKind::Scope::text_filter,
                                StepKind::Needs::nothing,
                                true};

}  // namespace linemill
