#pragma once

#include <linemill/job.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/budget.hpp"
#include "steps/search/automaton.hpp"
#include "steps/search/requirements.hpp"

namespace linemill {

constexpr bool is_special_in_regex(char byte) {
  return std::string_view(R"(\^$.[]|()?*+{})").find(byte) != std::string_view::npos;
}

// A pattern that matches just this text.
std::string escaped_for_regex(std::string_view literal);

// A compiled pattern, under the job's --bytes, -F and -i. Constant, and so shared by all workers.
class Regex {
 public:
  // Throws a usage Error that gives the position.
  Regex(std::string_view pattern, const TextOptions& options);
  ~Regex();

  std::size_t group_count() const;
  std::optional<std::size_t> group_named(const std::string& name) const;
  // For a Prefilter.
  std::span<const Requirement> requirements() const { return requirements_; }

 private:
  friend class Matcher;
  struct Program;

  std::string pattern_;
  bool bytes_;
  std::unique_ptr<Program> general_;
  std::unique_ptr<Program> for_ascii_;  // faster; null if it could differ from the general one
  std::vector<Requirement> requirements_;
  std::unique_ptr<const Nfa> nfa_;  // null if only PCRE2 can run the pattern
};

// Runs a Regex on one subject at a time, for one worker. A subject is padded, may hold any bytes,
// and is all that the pattern sees: "^", "$" and lookarounds stop at its ends.
//
// A search that runs away or has no memory left throws an Error, which is about that subject.
class Matcher {
 public:
  // The regex outlives this.
  Matcher(const Regex& regex, Budget& budget);
  ~Matcher();

  // Looks for the first match. `known_ascii` saves a look at the subject.
  bool matches(std::string_view subject, bool known_ascii = false);
  // Looks for the match after the last one. As in sed, an empty one right after it does not count.
  bool next_match();

  // Part of the subject: the last match for 0, or else that group of it. Empty if it took no part.
  std::string_view group(std::size_t number) const;

  // For the same pattern.
  Automaton& automaton() { return automaton_; }

 private:
  class Engine;
  Automaton automaton_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace linemill
