#pragma once

#include <linemill/encoding.hpp>
#include <linemill/records/streams.hpp>

// Files of structs that carry their schema and checksums; see docs/records.md. A writer or a reader
// is for one thread at a time, and any number of readers can share a file. Failures throw Error.
namespace linemill {

// Only close() makes a file read as complete. A new file grows under its name, so that a crash
// leaves one to recover or append to. An older file is left as it is until close() replaces it.
template <class T>
class RecordWriter {
 public:
  // "-" is standard output.
  explicit RecordWriter(const std::string& path, const RecordWriterOptions& options = {})
      : sink_(records::open_sink(path, records::Root<T>::type(), options)) {}

  void write(const T& value) { records::Root<T>::write(sink_->claim(encoded_size(value)), value); }

  // Ends the block and hands it to the system.
  void flush() { sink_->flush(); }
  // Throws if any write has failed.
  void close() { sink_->close(); }

  // What appending found unreadable in a file that had not been closed.
  const std::vector<RecordLoss>& losses() const { return sink_->losses(); }

 private:
  std::unique_ptr<records::Sink> sink_;
};

// Matches T's fields to the file's by name. One that the file lacks gets its value in T{}.
template <class T>
class RecordReader {
 public:
  // "-" is standard input.
  explicit RecordReader(const std::string& path, const RecordReaderOptions& options = {})
      : source_(records::open_source(path, records::Root<T>::type(), options)) {}

  // False at the end. Reuses the memory that `value` owns. Views in it last until the next call.
  bool read(T& value) {
    records::Source& in = *source_;
    while (in.left > 0 || in.next_block()) {
      try {
        in.at = records::Root<T>::read(in.at, in.end, value, in.plan.get());
        --in.left;
        return true;
      } catch (const Error& error) {
        in.reject(error);
      }
    }
    return false;
  }

  // What `recover` has passed over so far, in file order.
  const std::vector<RecordLoss>& losses() const { return source_->losses(); }

 private:
  std::unique_ptr<records::Source> source_;
};

// Writes a file of one record, which appears whole or not at all.
template <class T>
void save(const std::string& path, const T& value) {
  const auto sink = records::open_atomic_sink(path, records::Root<T>::type());
  records::Root<T>::write(sink->claim(encoded_size(value)), value);
  sink->close();
}

// Reads a file of exactly one record.
template <class T>
void load(const std::string& path, T& value) {
  static_assert(!records::holds_views(records::Types<T>{}),
                "a view would outlive the file's bytes; use a RecordReader");
  RecordReader<T> in(path);
  if (!in.read(value)) records::throw_not_one_record(path, false);
  if (in.read(value)) records::throw_not_one_record(path, true);
}

template <class T>
T load(const std::string& path) {
  T value{};
  load(path, value);
  return value;
}

}  // namespace linemill
