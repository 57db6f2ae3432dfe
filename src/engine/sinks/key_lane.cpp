#include "engine/sinks/key_lane.hpp"

#include "format/record_packer.hpp"

namespace linemill {

KeyLane::KeyLane(KeyFileForm& form, std::size_t write_size, Runtime& runtime)
    : form_(form),
      write_size_(write_size),
      runtime_(runtime),
      compressor_(Compressor::make(form.packing, runtime.budget)),
      work_(runtime.budget),
      text_(runtime.budget),
      packed_(runtime.budget) {}

void KeyLane::fill(Destination& destination, Spill::Merger& merger) {
  const std::uint32_t key = merger.chunk()->key;
  using enum FileWriter::Then;
  FileWriter writer(destination, form_.packing, runtime_.gate, runtime_.budget);
  std::string_view preamble = form_.preamble;
  RecordPacker packer(form_.schema, runtime_.budget);
  for (bool goes_on = true, is_open = false; goes_on;) {
    if (!runtime_.gate.admits(0)) throw Abandoned{};
    std::unique_lock long_record(form_.long_record, std::defer_lock);
    for (size_ = 0; goes_on && size_ < write_size_;) {
      const std::size_t size = merger.chunk()->size;
      if (size > runtime_.limits.oversize() + write_size_) long_record.lock();
      text_.reserve(size_ + form_.ending.size() + size, size_);
      if (std::exchange(is_open, size == 0)) append(form_.ending);
      merger.take([this](std::string_view text) { append(text); });
      goes_on = merger.chunk() != nullptr && merger.chunk()->key == key;
    }
    std::string_view text(text_.data(), size_);
    if (form_.binary) {
      const auto then = goes_on ? RecordPacker::Then::more : RecordPacker::Then::end;
      text = packer.pack(text, *form_.binary, then, packed_);
    }
    writer.add({std::exchange(preamble, {}), text}, goes_on ? more : end, work_);
    writer.complete(work_, compressor_.get(), ticket_);
    if (!long_record.owns_lock()) continue;
    text_.release();
    packed_.release();
  }
}

}  // namespace linemill
