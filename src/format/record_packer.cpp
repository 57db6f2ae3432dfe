#include "format/record_packer.hpp"

#include "base/append.hpp"
#include "format/record_schema.hpp"

namespace linemill {
namespace {

records::FileHeader header_for(std::string_view schema) {
  const std::uint32_t checksum = crc32c(schema);
  const std::uint64_t id = std::uint64_t{crc32c(schema, checksum)} << 32 | checksum;
  return {records::kVersion, static_cast<std::uint32_t>(schema.size()), {checksum, id}};
}

}  // namespace

RecordPacker::RecordPacker(std::string_view schema, Budget& budget, const State& state)
    : schema_(schema), payload_(budget), count_(state.records) {
  if (state.offset == 0) return;
  next_ = {header_for(schema).identity, state.offset, state.first_record};
  append_to(payload_, payload_size_, state.payload);
}

std::string_view RecordPacker::pack(const Lines& lines, Then then, Buffer<char>& out) {
  begin(out);
  for (std::size_t i = 0; i < lines.count; ++i) add(lines.content(i), out);
  return finish(then, out);
}

std::string_view RecordPacker::pack(std::string_view text, const Framing& framing, Then then,
                                    Buffer<char>& out) {
  begin(out);
  while (!text.empty()) {
    const std::size_t size = framing.first_record_size(text);
    add(text.substr(0, size - 1), out);
    text = text.substr(size);
  }
  return finish(then, out);
}

void RecordPacker::begin(Buffer<char>& out) {
  out_size_ = 0;
  if (next_.offset != 0) return;
  const records::FileHeader header = header_for(schema_);
  put(records::view_of(records::seal(header)), out);
  put(schema_, out);
  next_ = records::first_block(header);
}

void RecordPacker::add(std::string_view record, Buffer<char>& out) {
  if (opens_block(payload_size_, record.size())) close_block(out);
  if (record.size() > kBlockBytes) return put_block(record, 1, out);
  char* const payload = payload_.reserve(payload_size_ + record.size(), payload_size_);
  copy_padded(payload + payload_size_, record);
  payload_size_ += record.size();
  ++count_;
}

std::string_view RecordPacker::finish(Then then, Buffer<char>& out) {
  if (then != Then::more) close_block(out);
  if (then == Then::end) put_block({}, 0, out);
  return {out.reserve(out_size_, out_size_), out_size_};
}

void RecordPacker::put(std::string_view bytes, Buffer<char>& out) {
  append_to(out, out_size_, bytes);
}

void RecordPacker::put_block(std::string_view payload, std::size_t count, Buffer<char>& out) {
  next_.records = count;
  next_.payload_size = payload.size();
  next_.payload_checksum = payload.empty() ? 0 : crc32c(payload);
  put(records::view_of(records::seal(next_)), out);
  put(payload, out);
  next_ = records::block_after(next_);
}

void RecordPacker::close_block(Buffer<char>& out) {
  if (count_ == 0) return;
  put_block({payload_.data(), std::exchange(payload_size_, 0)}, std::exchange(count_, 0), out);
}

std::array<std::string_view, 3> OutputBytes::of(Batch& batch, Buffer<char>& room) {
  if (!packer_ && holds_binary_records(batch)) {
    schema_ = file_schema(*batch.layout);
    packer_.emplace(schema_, budget_, start_);
  }
  if (!packer_) return {batch.owed_ending, batch.preamble, batch.text()};
  using enum RecordPacker::Then;
  const auto then = batch.ends_well() ? end : batch.ends_job() ? give_up : more;
  return {"", "", packer_->pack(batch.lines(), then, room)};
}

}  // namespace linemill
