#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "steps/search/regex.hpp"

namespace linemill {

// The TEXT of --replace and --extract: literal pieces and references to a match's groups.
class Replacement {
 public:
  // Throws a usage Error.
  Replacement(std::string_view text, const Regex& regex, const TextOptions& options);

  // Whether it needs more of a match than the whole.
  bool has_groups() const { return has_groups_; }

  // Gives `write` each piece in turn, padded. `group(number)` gives that group's text.
  template <class Group, class Write>
  void fill_in(Group group, Write write) const {
    for (const Piece& piece : pieces_) {
      write(piece.size > 0 ? std::string_view(literals_.data() + piece.offset, piece.size)
                           : group(piece.group));
    }
  }

 private:
  // Part of `literals_` or, if that is empty, a group.
  struct Piece {
    std::size_t offset = 0;
    std::size_t size = 0;
    std::size_t group = 0;
  };

  void add_literal(char byte);
  void take_escape(std::string_view& rest);
  void take_reference(std::string_view& rest, const Regex& regex);

  std::string literals_;
  std::vector<Piece> pieces_;
  bool has_groups_ = false;
};

}  // namespace linemill
