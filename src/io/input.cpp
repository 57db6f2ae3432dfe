#include "io/input.hpp"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.hpp"
#include "io/decode/decoding_reader.hpp"
#include "io/file_reader.hpp"
#include "io/gzip_layout.hpp"
#include "io/records/framing.hpp"
#include "os/call.hpp"
#include "os/paths.hpp"

namespace linemill {
namespace {

constexpr const char* kUtf16Little = "UTF-16LE";
constexpr const char* kUtf16Big = "UTF-16BE";

std::optional<int> inherited_descriptor(const std::string& path) {
  return path == "-" ? STDIN_FILENO : os::descriptor_named(path);
}

os::File open_file(const Input& input) {
  const auto descriptor = inherited_descriptor(input.path);
  if (descriptor) return os::File::duplicate(*descriptor, input.name);
  // Without O_NONBLOCK, opening a FIFO would wait for its writer where nothing can stop it.
  return os::File::open(input.path, O_RDONLY | O_NOCTTY | (input.is_at_hand() ? 0 : O_NONBLOCK));
}

// Adds the next chunk to `first`. False if there is none.
bool extend(Reader& reader, Chunk& first) {
  if (first.last || !first.damage.empty()) return false;
  std::string joined(first.view());
  reader.read(first);
  joined += first.view();
  joined.copy(first.prepare(joined.size()).data(), joined.size());
  return true;
}

// Reads more only while `first` could still be the start of `prefix`, so that a slow pipe's short
// first line is not held back.
bool begins_with(std::string_view prefix, Reader& reader, Chunk& first) {
  while (first.bytes.size() < prefix.size() && prefix.starts_with(first.view())) {
    if (!extend(reader, first)) break;
  }
  return first.view().starts_with(prefix);
}

Compression compression_of(Reader& reader, Chunk& first) {
  if (begins_with(gzip::kMagic, reader, first)) {
    while (first.bytes.size() < gzip::kBgzip.size() && !first.stalled && extend(reader, first)) {
    }
    return is_bgzip(first.view()) ? Compression::bgzip : Compression::gzip;
  }
  if (begins_with("\x28\xb5\x2f\xfd", reader, first)) return Compression::zstd;
  // A skippable frame, with which pzstd starts.
  for (std::string magic = "\x50\x2a\x4d\x18"; magic[0] < 0x60; ++magic[0]) {
    if (begins_with(magic, reader, first)) return Compression::zstd;
  }
  return Compression::none;
}

bool is_named(std::string encoding, std::string_view name) {
  std::erase(encoding, '-');
  return strcasecmp(encoding.c_str(), name.data()) == 0;
}

// A mark overrules the encoding that was named, so that one job can read files of both kinds.
std::string encoding_of(const Input& input, const std::string& named, Reader& reader,
                        Chunk& first) {
  if (begins_with(kByteOrderMark, reader, first)) return {};
  if (begins_with("\xfe\xff", reader, first)) return kUtf16Big;
  if (is_named(named, "utf32")) {
    return begins_with({"\0\0\xfe\xff", 4}, reader, first) ? "UTF-32BE" : "UTF-32LE";
  }
  if (begins_with({"\xff\xfe\0\0", 4}, reader, first)) {
    if (named.empty()) {
      fail("{}: the byte-order mark may be UTF-32's; use --encoding utf-32 or utf-16", input.name);
    }
  } else if (begins_with("\xff\xfe", reader, first)) {
    return kUtf16Little;
  }
  if (is_named(named, "utf16") || is_named(named, "utf16le")) return kUtf16Little;
  return is_named(named, "utf16be") ? kUtf16Big : named;
}

std::unique_ptr<Decoder> decoder_for(const std::string& encoding) {
  if (encoding != kUtf16Little && encoding != kUtf16Big) return make_iconv_decoder(encoding);
  return make_utf16_decoder(encoding == kUtf16Big);
}

}  // namespace

Input Input::of_path(const std::string& path) {
  Input input;
  input.path = path;
  input.name = path == "-" ? "standard input" : path;
  if (inherited_descriptor(path)) {
    input.status = open_file(input).status();
  } else if (const auto status = os::status_of(path)) {
    input.status = *status;
  } else {
    os::throw_errno(path, "open");
  }
  if (S_ISDIR(input.status.st_mode)) fail("{}: cannot read: Is a directory", input.name);
  return input;
}

Input Input::of_memory(std::string_view text) {
  Input input;
  input.name = "input";
  input.memory = text;
  return input;
}

std::optional<std::uint64_t> Input::size() const {
  if (!is_at_hand()) return std::nullopt;
  return memory ? memory->size() : status.st_size;
}

OpenInput open_input(const Input& input, const ReadContext& context, Chunk& first,
                     const std::string& encoding) {
  OpenInput open;
  open.reader = input.memory
                    ? make_memory_reader(*input.memory, context)
                    : make_file_reader(open_file(input),
                                       inherited_descriptor(input.path).has_value(), context);
  open.reader->read(first);

  open.compression = compression_of(*open.reader, first);
  if (open.compression != Compression::none) {
    const Codec& codec = open.compression == Compression::zstd ? kZstd : kGzip;
    open.reader =
        make_decompressing_reader({open.reader, first, context.budget}, codec, input.name, context);
    open.reader->read(first);
  }
  // The rest of the magic is what a transfer as text would damage, and that should be reported.
  open.is_records = begins_with(records::kFileMagic.substr(0, 4), *open.reader, first);
  if (open.is_records) return open;
  open.encoding = encoding_of(input, encoding, *open.reader, first);
  if (!open.encoding.empty()) {
    open.reader = make_decoding_reader({open.reader, first, context.budget},
                                       decoder_for(open.encoding), input.name, context);
    open.reader->read(first);
  }
  if (begins_with(kByteOrderMark, *open.reader, first)) {
    (open.encoding.empty() ? open.has_mark : open.has_encoded_mark) = true;
    first.bytes = first.bytes.subspan(kByteOrderMark.size());
  }
  return open;
}

void check_encoding(const std::string& encoding) {
  if (!encoding.empty()) decoder_for(encoding);
}

}  // namespace linemill
