#include "io/records/append_point.hpp"

#include "base/error.hpp"
#include "io/records/scanner.hpp"
#include "io/records/schema.hpp"

namespace linemill::records {
namespace {

bool stops_within_header(Window& window) {
  const std::string_view bytes = window.peek(0, kFileHeaderSize);
  if (bytes.size() < kFileHeaderSize)
    return kFileMagic.starts_with(bytes.substr(0, kFileMagic.size()));
  const auto header = parse_file_header(bytes);
  return header && header->version == kVersion && *window.size() < first_block(*header).offset;
}

void require_schema(const std::string& name, const std::string& stored, const std::string& wanted) {
  if (stored == wanted) return;
  try {
    plan_reading(parse_schema(stored), parse_schema(wanted));
  } catch (const Error& error) {
    fail("{}: cannot append: {}", name, error.what());
  }
  fail("{}: cannot append: the file has other fields, or has them in another order", name);
}

}  // namespace

AppendPoint find_append_point(const os::File& file, const std::string& schema) {
  const std::uint64_t size = file.status().st_size;
  Window window(file, size);
  if (stops_within_header(window)) return {};
  Scanner strict(window, {}, schema);
  require_schema(file.name(), strict.schema(), schema);
  // A closed file is not read, so that adding a little to a large one stays cheap.
  const auto mark = strict.final_mark();
  if (mark && mark->offset + kBlockHeaderSize == size) return {mark, {}};

  Scanner scanner(window, {.recover = true}, schema);
  BlockHeader next{scanner.identity(), kFileHeaderSize + schema.size()};
  bool is_altered = false;
  while (const auto block = scanner.next()) {
    is_altered =
        is_altered || block->header.is_end_mark() || block->position != block->header.offset;
    next = block_after(block->header);
  }
  if (is_altered || scanner.has_strays()) {
    fail(
        "{}: cannot append: bytes were inserted, removed or added after the end; recover its "
        "records into a new file",
        file.name());
  }
  return {next, scanner.losses()};
}

}  // namespace linemill::records
