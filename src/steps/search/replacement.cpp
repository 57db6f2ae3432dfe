#include "steps/search/replacement.hpp"

#include "base/buffer.hpp"
#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"

namespace linemill {
namespace {

bool is_letter(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

std::size_t group_number(std::string_view name, const Regex& regex) {
  const auto number = parse_count(name);
  if (number && *number <= regex.group_count()) return *number;
  if (const auto named = regex.group_named(std::string(name))) return *named;
  fail_usage("the pattern has no group '{}'; write $$ for a dollar sign", name);
}

}  // namespace

Replacement::Replacement(std::string_view text, const Regex& regex, const TextOptions& options) {
  while (!text.empty()) {
    const char next = text[0];
    text.remove_prefix(1);
    if (next == '\\' && !options.fixed_strings) {
      take_escape(text);
    } else if (next == '$' && !options.fixed_strings) {
      take_reference(text, regex);
    } else {
      add_literal(next);
    }
  }
  literals_.append(kPadding, '\0');
}

void Replacement::add_literal(char byte) {
  if (pieces_.empty() || pieces_.back().size == 0) pieces_.push_back({literals_.size(), 0, 0});
  literals_ += byte;
  ++pieces_.back().size;
}

// What other tools give a meaning is refused, so that it never turns up as text.
void Replacement::take_escape(std::string_view& rest) {
  if (rest.empty()) fail_usage(R"(TEXT ends in a backslash; write \\ for one)");
  const char next = rest[0];
  rest.remove_prefix(1);
  if (is_digit(next)) fail_usage(R"(write ${0} for a group, not \{0})", next);
  const std::size_t known = std::string_view("tnr").find(next);
  if (known != std::string_view::npos) return add_literal("\t\n\r"[known]);
  if (is_letter(next)) fail_usage(R"(TEXT has no escape \{}; write \\ for a backslash)", next);
  add_literal(next);
}

void Replacement::take_reference(std::string_view& rest, const Regex& regex) {
  const char next = rest.empty() ? ' ' : rest[0];
  std::string_view name;
  if (next == '{') {
    const std::size_t close = rest.find('}');
    if (close == std::string_view::npos) fail_usage("TEXT has a ${{ without its }}");
    name = rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
  } else if (is_digit(next)) {
    name = rest.substr(0, rest.find_first_not_of("0123456789"));
    rest.remove_prefix(name.size());
  } else if (is_letter(next) || next == '_' || next == '&') {
    fail_usage("write ${{name}} for a named group, $0 for the match, or $$ for a dollar sign");
  } else {
    if (next == '$') rest.remove_prefix(1);
    return add_literal('$');
  }
  pieces_.push_back({0, 0, group_number(name, regex)});
  has_groups_ |= pieces_.back().group > 0;
}

}  // namespace linemill
