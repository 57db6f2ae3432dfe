#include "format/layout.hpp"

#include "base/characters.hpp"

namespace linemill {

std::string Layout::preamble() const {
  std::string text(mark ? kByteOrderMark : "");
  for (const Aside& row : top) text.append(row.content).append(row.ending);
  return text;
}

}  // namespace linemill
