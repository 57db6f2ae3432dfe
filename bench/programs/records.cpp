// Usage: records LIBRARY JOB COUNT
// Prints the seconds that the job took, and writes a sum over what it decoded to "out".
#include <fcntl.h>
#include <fmt/format.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <unistd.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <chrono>
#include <fstream>
#include <linemill/records.hpp>
#include <map>
#include <random>

#include "records.pb.h"
#include "records_generated.h"

namespace {

struct Sample {
  std::int64_t id = 0;
  std::vector<std::int64_t> values;
  std::string name;
  std::optional<std::string> note;

  void serialize(auto& archive) { archive(id, values, name, note); }
};
LINEMILL_RECORD(Sample, id, values, name, note);

struct SampleView {
  std::int64_t id = 0;
  linemill::ListView<std::int64_t> values;
  std::string_view name;
  std::optional<std::string_view> note;
};
LINEMILL_RECORD(SampleView, id, values, name, note);

// Every job cycles through this many samples, which stay in the cache.
constexpr std::size_t kSamples = 256;
// The peers get the buffer that linemill has by default.
constexpr int kBufferSize = 256 << 10;

std::vector<Sample> make_samples() {
  std::mt19937_64 random(1);
  std::vector<Sample> samples(kSamples);
  for (Sample& sample : samples) {
    sample.id = static_cast<std::int64_t>(random() >> 32);
    for (int i = 0; i < 10; ++i) sample.values.push_back(static_cast<std::int64_t>(random() >> 32));
    for (int i = 0; i < 62; ++i) sample.name += static_cast<char>('a' + random() % 26);
  }
  return samples;
}

std::uint64_t digest(std::int64_t id, const auto& values, std::string_view name, bool has_note) {
  return id + values[values.size() - 1] + name.size() + name.back() + has_note;
}

std::uint64_t digest(const auto& sample) {
  return digest(sample.id, sample.values, sample.name, sample.note.has_value());
}

// Makes the compiler produce all of `value`.
void keep(const auto& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

template <class Decoded>
struct Linemill {
  std::vector<Sample> samples = make_samples();
  Decoded decoded;

  void write(const std::string& path, std::size_t count) const {
    linemill::RecordWriter<Sample> out(path);
    for (std::size_t i = 0; i < count; ++i) out.write(samples[i % kSamples]);
    out.close();
  }
  std::uint64_t read(const std::string& path) {
    std::uint64_t sum = 0;
    for (linemill::RecordReader<Decoded> in(path); in.read(decoded);) sum += digest(decoded);
    return sum;
  }
  std::size_t encode(std::size_t i, std::span<char> room) const {
    return linemill::encode_into(samples[i], room);
  }
  std::uint64_t decode(std::string_view bytes) {
    linemill::decode(bytes, decoded);
    return digest(decoded);
  }
};

struct SaveAndLoad : Linemill<Sample> {
  void write(const std::string& path, std::size_t) const { linemill::save(path, samples[0]); }
  std::uint64_t read(const std::string& path) {
    linemill::load(path, decoded);
    return digest(decoded);
  }
};

// By hand, with 32-bit lengths and no checks.
struct Memcpy {
  std::vector<Sample> samples = make_samples();
  Sample decoded;

  static char* put(char* at, const auto& range) {
    const auto count = static_cast<std::uint32_t>(range.size());
    std::memcpy(at, &count, 4);
    std::memcpy(at + 4, range.data(), count * sizeof range[0]);
    return at + 4 + count * sizeof range[0];
  }
  static const char* take(const char* at, auto& range) {
    std::uint32_t count = 0;
    std::memcpy(&count, at, 4);
    if (range.size() != count) range.resize(count);
    std::memcpy(range.data(), at + 4, count * sizeof range[0]);
    return at + 4 + count * sizeof range[0];
  }
  std::size_t encode(std::size_t i, std::span<char> room) const {
    const Sample& sample = samples[i];
    std::memcpy(room.data(), &sample.id, 8);
    char* at = put(put(room.data() + 8, sample.values), sample.name);
    *at++ = static_cast<char>(sample.note.has_value());
    return (sample.note ? put(at, *sample.note) : at) - room.data();
  }
  std::uint64_t decode(std::string_view bytes) {
    std::memcpy(&decoded.id, bytes.data(), 8);
    const char* at = take(take(bytes.data() + 8, decoded.values), decoded.name);
    if (*at != 0) {
      take(at + 1, decoded.note ? *decoded.note : decoded.note.emplace());
    } else {
      decoded.note.reset();
    }
    return digest(decoded);
  }
};

// Its messages are built before the clock starts.
struct Protobuf {
  std::vector<proto::Sample> messages;
  proto::Sample decoded;

  Protobuf() {
    for (const Sample& sample : make_samples()) {
      proto::Sample& message = messages.emplace_back();
      message.set_id(sample.id);
      message.mutable_values()->Add(sample.values.begin(), sample.values.end());
      message.set_name(sample.name);
    }
  }
  std::uint64_t digest_decoded() const {
    return digest(decoded.id(), decoded.values(), decoded.name(), decoded.has_note());
  }
  void write(const std::string& path, std::size_t count) const {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
    google::protobuf::io::FileOutputStream file(descriptor, kBufferSize);
    {
      google::protobuf::io::CodedOutputStream out(&file);
      for (std::size_t i = 0; i < count; ++i) {
        google::protobuf::util::SerializeDelimitedToCodedStream(messages[i % kSamples], &out);
      }
    }
    file.Close();
  }
  std::uint64_t read(const std::string& path) {
    google::protobuf::io::FileInputStream in(open(path.c_str(), O_RDONLY), kBufferSize);
    in.SetCloseOnDelete(true);
    std::uint64_t sum = 0;
    for (;; sum += digest_decoded()) {
      decoded.Clear();  // the parser merges
      if (!google::protobuf::util::ParseDelimitedFromZeroCopyStream(&decoded, &in, nullptr)) break;
    }
    return sum;
  }
  std::size_t encode(std::size_t i, std::span<char> room) const {
    messages[i].SerializeToArray(room.data(), static_cast<int>(room.size()));
    return messages[i].GetCachedSize();
  }
  std::uint64_t decode(std::string_view bytes) {
    decoded.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
    return digest_decoded();
  }
};

// For the peers that leave files to the standard library.
struct Streams {
  std::vector<char> buffer = std::vector<char>(kBufferSize);

  std::fstream open_file(const std::string& path, std::ios::openmode mode) {
    std::fstream file;
    file.rdbuf()->pubsetbuf(buffer.data(), kBufferSize);
    file.open(path, mode | std::ios::binary);
    return file;
  }
};

struct Cereal : Streams {
  struct Memory : std::streambuf {
    using std::streambuf::pptr, std::streambuf::setg, std::streambuf::setp;
  };

  std::vector<Sample> samples = make_samples();
  Sample decoded;
  Memory memory;
  std::iostream stream{&memory};
  cereal::BinaryOutputArchive to_memory{stream};
  cereal::BinaryInputArchive from_memory{stream};

  void write(const std::string& path, std::size_t count) {
    std::fstream file = open_file(path, std::ios::out);
    cereal::BinaryOutputArchive out(file);
    for (std::size_t i = 0; i < count; ++i) out(samples[i % kSamples]);
  }
  std::uint64_t read(const std::string& path) {
    std::fstream file = open_file(path, std::ios::in);
    std::uint64_t sum = 0;
    for (cereal::BinaryInputArchive in(file); file.rdbuf()->sgetc() != EOF;) {
      in(decoded);
      sum += digest(decoded);
    }
    return sum;
  }
  std::size_t encode(std::size_t i, std::span<char> room) {
    memory.setp(room.data(), room.data() + room.size());
    to_memory(samples[i]);
    return memory.pptr() - room.data();
  }
  std::uint64_t decode(std::string_view bytes) {
    char* start = const_cast<char*>(bytes.data());
    memory.setg(start, start, start + bytes.size());
    from_memory(decoded);
    return digest(decoded);
  }
};

// Size-prefixed buffers, verified and then read in place.
struct FlatBuffers : Streams {
  std::vector<Sample> samples = make_samples();
  flatbuffers::FlatBufferBuilder builder;

  std::string_view build(const Sample& sample) {
    builder.Clear();
    const auto values = builder.CreateVector(sample.values);
    const auto name = builder.CreateString(sample.name);
    builder.FinishSizePrefixed(flat::CreateSample(builder, sample.id, values, name));
    return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
  }
  void write(const std::string& path, std::size_t count) {
    std::fstream file = open_file(path, std::ios::out);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view bytes = build(samples[i % kSamples]);
      file.rdbuf()->sputn(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    }
  }
  std::uint64_t read(const std::string& path) {
    std::fstream file = open_file(path, std::ios::in);
    std::uint64_t sum = 0;
    for (std::vector<char> bytes(4); file.rdbuf()->sgetn(bytes.data(), 4) == 4;) {
      const auto size = flatbuffers::ReadScalar<std::uint32_t>(bytes.data());
      bytes.resize(4 + size);
      file.rdbuf()->sgetn(bytes.data() + 4, size);
      sum += decode({bytes.data(), bytes.size()});
    }
    return sum;
  }
  std::size_t encode(std::size_t i, std::span<char> room) {
    return build(samples[i]).copy(room.data(), room.size());
  }
  static std::uint64_t decode(std::string_view bytes) {
    flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                   bytes.size());
    if (!flat::VerifySizePrefixedSampleBuffer(verifier)) std::abort();
    const flat::Sample* sample = flat::GetSizePrefixedSample(bytes.data());
    return digest(sample->id(), *sample->values(), sample->name()->string_view(),
                  sample->note() != nullptr);
  }
};

void report_time(std::size_t count, const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  fmt::print("{} {:.1f} ns each\n", took.count(), took.count() * 1e9 / static_cast<double>(count));
}

std::uint64_t run_in_memory(auto& library, std::string_view job, std::size_t count) {
  constexpr std::size_t kSlot = 200;
  std::vector<char> slots(kSamples * kSlot);
  std::vector<std::string_view> encoded(kSamples);
  std::uint64_t sum = 0;
  const auto encode = [&](std::size_t times) {
    for (std::size_t i = 0; i < times; ++i) {
      char* slot = &slots[i % kSamples * kSlot];
      encoded[i % kSamples] = {slot, library.encode(i % kSamples, {slot, kSlot})};
      keep(*slot);
    }
  };
  const auto decode = [&](std::size_t times) {
    for (std::size_t i = 0; i < times; ++i) {
      sum += library.decode(encoded[i % kSamples]);
      keep(library);
    }
  };
  encode(kSamples);
  report_time(count, [&] { job == "encode" ? encode(count) : decode(count); });
  decode(kSamples);
  return sum;
}

std::uint64_t run_on_files(auto& library, std::string_view job, std::size_t count) {
  std::uint64_t sum = 0;
  report_time(count, [&] {
    if (job == "write") library.write("data", count);
    if (job == "read") sum = library.read("data");
    for (std::size_t i = 0; job == "trip" && i < count; ++i) {
      const std::string path = std::to_string(i);
      library.write(path, 1);
      sum += library.read(path);
    }
  });
  return sum;
}

template <class Library>
void run(std::string_view job, std::size_t count) {
  static Library library;
  if (job == "encode" || job == "decode") {
    std::ofstream("out") << run_in_memory(library, job, count);
  } else if constexpr (!std::is_same_v<Library, Memcpy>) {
    std::ofstream("out") << run_on_files(library, job, count);
  }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::map<std::string_view, void (*)(std::string_view, std::size_t)> libraries{
      {"linemill", run<Linemill<Sample>>}, {"linemill-views", run<Linemill<SampleView>>},
      {"linemill-save", run<SaveAndLoad>}, {"memcpy", run<Memcpy>},
      {"protobuf", run<Protobuf>},         {"cereal", run<Cereal>},
      {"flatbuffers", run<FlatBuffers>}};
  if (argc != 4 || !libraries.contains(argv[1])) {
    fmt::print(stderr, "usage: records LIBRARY write|read|trip|encode|decode COUNT\n");
    return 2;
  }
  libraries.at(argv[1])(argv[2], std::stoull(argv[3]));
}
