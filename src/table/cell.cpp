#include "table/cell.hpp"

#include "table/escapes.hpp"

namespace linemill {

std::string_view Cell::decode(Buffer<char>& scratch) const {
  if (kind == json_null) return written().substr(0, 0);
  if (kind != csv_quoted && kind != json_string) return written();
  const std::string_view inner(data + 1, size - 2);
  if (find_special<false>(inner, '"', kind == csv_quoted ? '"' : '\\') == inner.size())
    return inner;
  char* const out = scratch.reserve(inner.size());
  return {out, kind == csv_quoted ? unescape_csv(inner, out) : unescape_json(inner, out)};
}

}  // namespace linemill
