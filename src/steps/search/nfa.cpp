#include "steps/search/nfa.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "steps/search/regex.hpp"

namespace linemill {
namespace {

using Kind = Syntax::Kind;
using Node = Nfa::Node;

constexpr std::size_t kMostNodes = 1000;
// Repeats of nothing, like "(){999}{999}", would take time and make no nodes.
constexpr std::size_t kMostVisits = 16 * kMostNodes;

struct Unsuitable {};

class Builder {
 public:
  explicit Builder(Nfa& nfa) : nfa_(nfa) {}

  // Returns the way into this part, which leads on to `next`.
  Nfa::Index build(const Syntax& syntax, Nfa::Index next) {
    if (++visits_ > kMostVisits) throw Unsuitable{};
    switch (syntax.kind) {
      case Kind::literal:
        return add({Node::Kind::character, next, 0,
                    atom(escaped_for_regex(syntax.text), syntax.caseless)});
      case Kind::set:
        return add({Node::Kind::character, next, 0, atom(syntax.text, syntax.caseless)});
      case Kind::word_boundary:
      case Kind::no_word_boundary:
        nfa_.word = atom("\\w", false);
        [[fallthrough]];
      case Kind::start:
      case Kind::end:
        return add({Node::Kind::assertion, next, 0, 0, syntax.kind});
      case Kind::sequence:
        for (const Syntax& part : std::views::reverse(syntax.parts)) next = build(part, next);
        return next;
      case Kind::either:
        return either(syntax.parts, next);
      case Kind::repeat:
        return repeat(syntax, next);
      default:
        throw Unsuitable{};
    }
  }

  Nfa::Index add(const Node& node) {
    if (nfa_.nodes.size() == kMostNodes) throw Unsuitable{};
    nfa_.nodes.push_back(node);
    return static_cast<Nfa::Index>(nfa_.nodes.size() - 1);
  }

  void compile_atoms() {
    for (const auto& [text, caseless] : atoms_) {
      const std::uint32_t options =
          (nfa_.bytes ? 0 : pcre::kUnicode) | (caseless ? PCRE2_CASELESS : 0);
      nfa_.atoms.push_back(pcre::compile(text + '+', options));
    }
  }

 private:
  Nfa::Index either(const std::vector<Syntax>& branches, Nfa::Index next) {
    Nfa::Index entry = build(branches[0], next);
    for (const Syntax& branch : branches | std::views::drop(1)) {
      entry = add({Node::Kind::fork, build(branch, next), entry});
    }
    return entry;
  }

  Nfa::Index repeat(const Syntax& syntax, const Nfa::Index next) {
    const Syntax& part = syntax.parts[0];
    Nfa::Index entry = next;
    if (syntax.most == Syntax::kUnbounded) {
      entry = add({Node::Kind::fork, next});
      const Nfa::Index again = build(part, entry);
      nfa_.nodes[entry].other = again;
    } else {
      for (std::size_t i = syntax.least; i < syntax.most; ++i) {
        entry = add({Node::Kind::fork, build(part, entry), next});
      }
    }
    for (std::size_t i = 0; i < syntax.least; ++i) entry = build(part, entry);
    return entry;
  }

  Nfa::Classes atom(std::string_view text, bool caseless) {
    const std::pair wanted{std::string(text), caseless};
    const std::size_t index = std::ranges::find(atoms_, wanted) - atoms_.begin();
    if (index == std::numeric_limits<Nfa::Classes>::digits) throw Unsuitable{};
    if (index == atoms_.size()) atoms_.push_back(wanted);
    return Nfa::Classes{1} << index;
  }

  Nfa& nfa_;
  std::vector<std::pair<std::string, bool>> atoms_;
  std::size_t visits_ = 0;
};

bool is_anchored(const Syntax& syntax) {
  if (syntax.kind == Kind::either) return std::ranges::all_of(syntax.parts, is_anchored);
  if (syntax.kind == Kind::sequence) return std::ranges::any_of(syntax.parts, is_anchored);
  return syntax.kind == Kind::start;
}

}  // namespace

std::unique_ptr<const Nfa> Nfa::of(const Syntax& syntax, bool bytes) {
  auto nfa = std::make_unique<Nfa>();
  nfa->bytes = bytes;
  Builder builder(*nfa);
  try {
    nfa->entry = builder.build(syntax, builder.add({}));
  } catch (const Unsuitable&) {
    return nullptr;
  }
  builder.compile_atoms();
  nfa->is_anchored = linemill::is_anchored(syntax);
  nfa->longest_match = linemill::longest_match(syntax, bytes);
  return nfa;
}

}  // namespace linemill
