#include "steps/search/regex.hpp"

#include <algorithm>
#include <limits>

#include "base/buffer.hpp"
#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"
#include "simd/scan.hpp"
#include "simd/utf8.hpp"
#include "steps/search/nfa.hpp"
#include "steps/search/patience.hpp"
#include "steps/search/program.hpp"

namespace linemill {
namespace {

bool holds(std::string_view pattern, std::string_view part) {
  return pattern.find(part) != std::string_view::npos;
}

// Whether the pattern matches ASCII text in the same way without Unicode's rules.
bool suits_ascii_mode(std::string_view pattern) {
  return std::ranges::all_of(pattern, [](char byte) { return (byte & 0x80) == 0; }) &&
         !holds(pattern, "upper:]") && !holds(pattern, "lower:]") && !holds(pattern, "(*");
}

// PCRE2 takes only valid UTF-8, so it gets a copy in which each stray is encoded as a surrogate.
class StrayEncoder {
 public:
  explicit StrayEncoder(Budget& budget) : text_(budget), strays_(budget) {}

  std::string_view encode(std::string_view subject) {
    const auto most = static_cast<std::size_t>(
        std::ranges::count_if(subject, [](char byte) { return (byte & 0x80) != 0; }));
    if (subject.size() + kGrowth * most > std::numeric_limits<std::uint32_t>::max()) {
      fail("the line is too long for a pattern unless it is UTF-8; use --bytes");
    }
    char* const begin = text_.reserve(subject.size() + kGrowth * most);
    strays_.reserve(most);
    count_ = 0;
    char* out = begin;
    while (!subject.empty()) {
      const Character next = first_character(subject);
      if (is_surrogate(next.code)) strays_[count_++] = out - begin;
      out = put_code(next.code, out);
      subject.remove_prefix(next.size);
    }
    return {begin, out};
  }

  std::size_t original_offset(std::size_t offset) const {
    const std::uint32_t* const strays = strays_.data();
    return offset - kGrowth * (std::lower_bound(strays, strays + count_, offset) - strays);
  }

 private:
  static constexpr std::size_t kGrowth = 2;

  Buffer<char> text_;
  Buffer<std::uint32_t> strays_;  // where each is in the copy
  std::size_t count_ = 0;
};

}  // namespace

std::string escaped_for_regex(std::string_view literal) {
  std::string pattern;
  for (const char byte : literal) {
    if (is_special_in_regex(byte)) pattern += '\\';
    pattern += byte;
  }
  return pattern;
}

struct Regex::Program {
  Program(std::string_view pattern, std::uint32_t options)
      : code(pcre::compile(pattern, options | PCRE2_USE_OFFSET_LIMIT)),
        utf((options & PCRE2_UTF) != 0) {
    pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
    // The JIT's own entry point skips checks that cost as much as matching a short line.
    if (info<std::size_t>(PCRE2_INFO_JITSIZE) > 0) match = pcre2_jit_match;
    can_resume = (info<std::uint32_t>(PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED) == 0 &&
                 !holds(pattern, "\\G") && !holds(pattern, "(*");
  }

  template <class T>
  T info(std::uint32_t what) const {
    T value = 0;
    pcre2_pattern_info(code.get(), what, &value);
    return value;
  }

  pcre::Code code;
  bool utf;
  // Whether a search may be stopped, and started again further on, with the same result.
  bool can_resume;
  decltype(&pcre2_match) match = pcre2_match;
};

Regex::Regex(std::string_view pattern, const TextOptions& options)
    : pattern_(pattern), bytes_(options.bytes) {
  const std::string source = options.fixed_strings ? escaped_for_regex(pattern) : pattern_;
  const std::uint32_t flags = options.ignore_case ? PCRE2_CASELESS : 0;
  general_ = std::make_unique<Program>(source, flags | (bytes_ ? 0 : pcre::kUnicode));
  if (const auto syntax = syntax_of(source, options)) {
    requirements_ = requirements_of(*syntax, bytes_);
    // An automaton does not tell one stray from another.
    if (bytes_ || simd::is_utf8(source)) nfa_ = Nfa::of(*syntax, bytes_);
  }
  if (bytes_ || !suits_ascii_mode(source)) return;
  try {
    for_ascii_ = std::make_unique<Program>(source, flags);
  } catch (const Error&) {
    // An escape like \x{20ac} needs Unicode mode.
    for_ascii_ = nullptr;
  }
}

Regex::~Regex() = default;

std::size_t Regex::group_count() const {
  return general_->info<std::uint32_t>(PCRE2_INFO_CAPTURECOUNT);
}

std::optional<std::size_t> Regex::group_named(const std::string& name) const {
  const int number = pcre2_substring_number_from_name(general_->code.get(), pcre::units(name));
  return number > 0 ? std::optional<std::size_t>(number) : std::nullopt;
}

class Matcher::Engine {
 public:
  Engine(const Regex& regex, Automaton& automaton, Budget& budget)
      : regex_(regex),
        automaton_(automaton),
        budget_(budget),
        data_(pcre::allocated(pcre2_match_data_create(regex.group_count() + 1, nullptr))),
        bounds_(pcre2_get_ovector_pointer(data_.get())),
        context_(pcre::allocated(pcre2_match_context_create(nullptr))),
        strays_(budget) {
    set_limits(kQuickSteps, PCRE2_UNSET);
  }
  ~Engine() { budget_.refund(stack_size_); }

  bool matches(std::string_view subject, bool known_ascii) {
    original_ = subject_ = subject.data() != nullptr ? subject : "";
    program_ = regex_.general_.get();
    is_slow_ = false;
    if (regex_.bytes_) return search(0);
    if (known_ascii || subject.empty() || simd::is_ascii(subject)) {
      if (regex_.for_ascii_) program_ = regex_.for_ascii_.get();
    } else if (!simd::is_utf8(subject)) {
      subject_ = strays_.encode(subject);
    }
    return search(0);
  }

  bool next_match() {
    const std::size_t end = bounds_[1];
    if (bounds_[0] != end) {
      if (!search(end)) return false;
      if (bounds_[1] != end) return true;
    }
    return end < subject_.size() && search(character_start_from(end + 1));
  }

  std::string_view group(std::size_t number) const {
    std::size_t start = bounds_[2 * number];
    std::size_t stop = bounds_[2 * number + 1];
    if (number >= groups_set_ || start == PCRE2_UNSET) return original_.substr(0, 0);
    if (subject_.size() != original_.size()) {
      start = strays_.original_offset(start);
      stop = strays_.original_offset(stop);
    }
    return {original_.data() + start, stop - start};
  }

 private:
  // Within both of these, a search is too short to need watching.
  static constexpr std::uint32_t kQuickSteps = 100'000;
  static constexpr std::size_t kQuickSize = 16 * kKiB;

  std::size_t character_start_from(std::size_t offset) const {
    while (program_->utf && offset < subject_.size() && is_continuation(subject_[offset])) ++offset;
    return offset;
  }

  void set_limits(std::uint32_t steps, std::size_t last_start) {
    pcre2_set_match_limit(context_.get(), steps);
    pcre2_set_offset_limit(context_.get(), last_start);
  }

  int attempt(std::size_t from) {
    const int result = program_->match(program_->code.get(), pcre::units(subject_), subject_.size(),
                                       from, PCRE2_NO_UTF_CHECK, data_.get(), context_.get());
    groups_set_ = std::max(result, 0);
    return result;
  }

  bool search(std::size_t from) {
    if (subject_.size() <= kQuickSize) {
      const int result = attempt(from);
      if (result >= PCRE2_ERROR_NOMATCH) return result >= 0;
    }
    if (from == 0 && is_ruled_out()) return false;
    const auto restore = [](Engine* self) { self->set_limits(kQuickSteps, PCRE2_UNSET); };
    const std::unique_ptr<Engine, decltype(restore)> restorer(this);
    return search_watched(from);
  }

  // So that whether a search runs away does not depend on whether the caller has asked already.
  bool is_ruled_out() {
    Automaton::Stretch whole{0, static_cast<std::uint32_t>(original_.size()), 0, true, true, false};
    return automaton_.is_usable() && automaton_.search(original_.data(), {&whole, 1}) &&
           !whole.has_match;
  }

  // PCRE2 limits the steps from each starting place, but not their sum, and cannot be interrupted.
  // So it gets a few starting places at a time, and more steps only while there is patience left.
  bool search_watched(std::size_t from) {
    constexpr std::uint32_t kMostSteps = std::uint32_t{1} << 31;
    if (!std::exchange(is_slow_, true)) patience_.earn(subject_.size());
    std::size_t places = std::clamp<std::size_t>(kGiB / (subject_.size() + 1), 32, kQuickSize);
    for (std::uint32_t steps = kQuickSteps;;) {
      const bool to_the_end = !program_->can_resume || from + places >= subject_.size();
      const std::size_t next = to_the_end ? 0 : character_start_from(from + places);
      set_limits(steps, to_the_end ? PCRE2_UNSET : next);
      const auto started = Patience::Clock::now();
      const int result = attempt(from);
      if (!patience_.spend(Patience::Clock::now() - started)) ran_away();
      if (result >= 0) return true;
      if (result == PCRE2_ERROR_NOMATCH) {
        if (to_the_end) return false;
        from = next;
      } else if (result == PCRE2_ERROR_MATCHLIMIT) {
        if (steps >= kMostSteps) ran_away();
        steps *= 2;
        places = std::max<std::size_t>(places / 2, 1);
      } else if (result == PCRE2_ERROR_JIT_STACKLIMIT) {
        grow_stack();
      } else {
        fail("the pattern '{}' failed: {}", regex_.pattern_, pcre::error_text(result));
      }
    }
  }

  [[noreturn]] void ran_away() const {
    fail("the pattern '{}' backtracks too much here; simplify it, above all any nested repeat",
         regex_.pattern_);
  }

  void grow_stack() {
    const std::size_t size = std::max(2 * stack_size_, 128 * kKiB);
    budget_.charge(size - stack_size_);
    stack_size_ = size;
    stack_.reset(pcre2_jit_stack_create(size, size, nullptr));
    pcre2_jit_stack_assign(context_.get(), nullptr, stack_.get());
    if (!stack_) fail("the system has no memory left for a stack of {}", format_size(size));
  }

  const Regex& regex_;
  Automaton& automaton_;
  Budget& budget_;
  pcre::MatchData data_;
  const PCRE2_SIZE* bounds_;
  std::unique_ptr<pcre2_match_context, pcre::Free<pcre2_match_context_free>> context_;
  std::unique_ptr<pcre2_jit_stack, pcre::Free<pcre2_jit_stack_free>> stack_;
  std::size_t stack_size_ = 0;
  StrayEncoder strays_;
  Patience patience_;

  const Regex::Program* program_ = nullptr;
  std::string_view original_;
  std::string_view subject_;  // as PCRE2 sees it
  std::size_t groups_set_ = 0;
  bool is_slow_ = false;
};

Matcher::Matcher(const Regex& regex, Budget& budget)
    : automaton_(regex.nfa_.get(), budget),
      engine_(std::make_unique<Engine>(regex, automaton_, budget)) {}

Matcher::~Matcher() = default;

bool Matcher::matches(std::string_view subject, bool known_ascii) {
  return engine_->matches(subject, known_ascii);
}

bool Matcher::next_match() {
  return engine_->next_match();
}

std::string_view Matcher::group(std::size_t number) const {
  return engine_->group(number);
}

}  // namespace linemill
