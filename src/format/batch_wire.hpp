#pragma once

#include <array>
#include <string>
#include <string_view>

#include "format/batch.hpp"

namespace linemill {

// A batch as bytes, for another process. Nothing else in the process modes knows what a batch
// holds: a new member that steps or sinks depend on is a new field of Head, in batch_wire.cpp.
//
// The bytes that are unpacked may be anything. If they are no batch, Malformed is thrown and the
// batch is as it was.
class BatchWire {
 public:
  struct Malformed {};

  // The bulk is sent as if joined. It is not copied, so it lasts until the batch changes.
  using Bulk = std::array<std::string_view, 4>;
  // Appends to `head`.
  static Bulk pack(Batch& batch, std::string& head);

  // Starts a recycled batch over, as a source does. `bulk` is padded and outlasts the batch's use.
  static void unpack(Batch& batch, std::string_view head, std::string_view bulk);

  // Where to receive what steps in another process have made of the batch.
  static Buffer<char>& inbox(Batch& batch) { return batch.spare_text_; }
  // Takes that as the batch's records. `bulk` is in inbox().
  static void unpack_result(Batch& batch, std::string_view head, std::string_view bulk);

  // For storing a batch whose steps are done: its records, and the notes that outlast them, but not
  // its layout or where in the input they were. Users keep these bytes, so they never change.
  static std::array<std::string_view, 3> pack_records(Batch& batch, std::string& head);
  static void unpack_records(Batch& batch, std::shared_ptr<const Layout> layout,
                             std::string_view head, std::string_view bulk);
  static std::string pack_layout(const Layout& layout);
  static std::shared_ptr<const Layout> unpack_layout(std::string_view bytes);

 private:
  struct Parts;

  static std::shared_ptr<const Layout> decode_layout(Batch& batch, std::string_view bytes);
  static std::string_view encode_layout(Batch& batch);
  static std::string_view remember(Batch& batch, std::shared_ptr<const Layout> layout,
                                   std::string encoded);
  static bool needs_bounds(Batch& batch);
  static void adopt(Batch& batch, Parts& parts);
};

}  // namespace linemill
