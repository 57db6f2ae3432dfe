// What processes send each other: frames on a link, a plan and a batch as a processor gets them,
// and a processor's answer as the rest of a job gets it.

#include "base/checksum.hpp"
#include "base/error.hpp"
#include "base/failure.hpp"
#include "engine/workers.hpp"
#include "format/batch_wire.hpp"
#include "remote/link.hpp"
#include "remote/protocol.hpp"
#include "support/jobs.hpp"

namespace linemill::fuzz {
namespace {

using remote::FrameKind;

struct Packed {
  static Packed of(Batch& batch) {
    Packed packed;
    for (const auto piece : BatchWire::pack(batch, packed.head)) packed.bulk += piece;
    if (batch.layout) packed.layout = BatchWire::pack_layout(*batch.layout);
    return packed;
  }

  std::string head;
  std::string bulk;
  std::string layout;
};

struct Message {
  bool operator==(const Message&) const = default;

  FrameKind kind;
  std::string head;
  std::string bulk;
};

// A socket holds this much without anybody reading.
constexpr std::size_t kLongestStream = 32 * kKiB;

std::string stream_of(const std::vector<Message>& messages) {
  os::Ends ends = os::make_socket_pair("link");
  remote::Link link(std::move(ends.writing));
  std::string stream;
  for (const auto& [kind, head, bulk] : messages) {
    const std::string_view piece = bulk;
    link.send(kind, head, {&piece, 1});
    char bytes[kKiB];
    while (const auto size = os::try_read(ends.reading, bytes)) stream.append(bytes, *size);
  }
  return stream;
}

// Makes each frame intact, whatever its header says.
void forge_checksums(std::string& stream) {
  constexpr std::size_t kHeaderSize = 32;
  const std::string_view bytes = stream;
  for (std::size_t at = 0; at + kHeaderSize <= bytes.size();) {
    const std::uint64_t size = decode<std::uint64_t>(bytes.substr(at + 8, 8)) +
                               decode<std::uint32_t>(bytes.substr(at + 16, 4));
    const std::string_view body = bytes.substr(at + kHeaderSize, size);
    encode_into(crc32c(body), {&stream[at + 24], 4});
    encode_into(crc32c(bytes.substr(at, 28)), {&stream[at + 28], 4});
    at += kHeaderSize + body.size();
  }
}

template <class Value>
void check_decoding(const remote::Link& link, const remote::Frame& frame, FrameKind kind) {
  const std::string again = encode(link.read<Value>(frame, kind));
  expect(frame.head.starts_with(again), "a message has one form");
}

void check_link(Input& input) {
  const bool is_forged = input.flag();
  const std::string_view edits = input.piece();
  std::vector<Message> sent;
  for (std::size_t size = 0; input.has_pieces() && size < kLongestStream / 2;) {
    const Message& message = sent.emplace_back(
        Message{FrameKind{input.byte()}, std::string(input.piece()), std::string(input.piece())});
    size += 32 + message.head.size() + message.bulk.size();
  }
  const std::string intact = stream_of(sent);
  std::string stream = damaged(intact, edits).substr(0, kLongestStream);
  if (is_forged) forge_checksums(stream);
  std::erase(sent, Message{FrameKind::alive, "", ""});

  os::Ends ends = os::make_socket_pair("link");
  if (!stream.empty()) ends.writing.write({stream});
  ends.writing.close();
  remote::Link link(std::move(ends.reading));
  Budget budget(kMiB);
  Buffer<char> room(budget);
  std::vector<Message> received;
  for (;;) {
    try {
      const remote::Frame frame = link.receive(room, remote::Link::kLargestFrame);
      received.push_back({frame.kind, std::string(frame.head), std::string(frame.bulk)});
      if (frame.kind == FrameKind::hello) check_decoding<remote::Hello>(link, frame, frame.kind);
      if (frame.kind == FrameKind::plan) check_decoding<remote::Plan>(link, frame, frame.kind);
      if (frame.kind == FrameKind::failure) link.expect(frame, FrameKind::batch);
    } catch (const remote::LinkError& error) {
      if (error.cause != remote::LinkError::Cause::closed && stream == intact) continue;
      break;
    } catch (const Error& error) {
      expect(error.kind() <= Error::Kind::usage, "a peer cannot cancel a job");
    }
  }
  if (stream == intact) expect(received == sent, "every frame arrives");
  if (is_forged) return;
  for (const Message& message : received) {
    expect(std::ranges::count(sent, message) > 0, "no damaged frame is taken");
  }
}

// Each record with the size of its ending and its place, once they are known to lie in the text.
std::string records_of(Batch& batch) {
  const std::size_t count = batch.size();
  const Lines lines = batch.lines();
  expect(lines.count == count, "a batch knows its size");
  std::string all;
  for (std::size_t i = 0; i < lines.count; ++i) {
    expect(lines.starts[i] + lines.ending_sizes[i] <= lines.stops[i] &&
               lines.stops[i] <= lines.text_size,
           "a record lies in its batch's text");
    all += fmt::format("{}:{}:{}|", batch.place_of(i), lines.ending_sizes[i], lines.whole(i));
  }
  return all;
}

// Bounds from a peer can call any byte an ending, which no step does.
bool has_made_up_ending(Batch& batch) {
  const Lines lines = batch.lines();
  for (std::size_t i = 0; i < lines.count; ++i) {
    const std::string_view ending = lines.ending(i);
    if (batch.eol() == '\n' && !std::string_view("\r\n").ends_with(ending)) return true;
  }
  return false;
}

// Within a head, a layout has a size before it, and few mutations would get both right.
void replace_layout(Batch& batch, std::string_view layout) {
  if (!layout.empty()) batch.layout = BatchWire::unpack_layout(layout);
}

// As a processor's session does.
void check_request(Input& input) {
  Budget budget(4 * kMiB);
  Gate gate(false);
  remote::Plan plan;
  Stages stages;
  try {
    decode(input.piece(), plan);
    for (const std::vector<Step>& run : plan.runs) {
      for (const Step& each : run) {
        stages.push_back(make_stage(each, {plan.text, gate, budget}));
        if (stages.back()->is_ordered()) return;
      }
    }
  } catch (const Error&) {
    return;
  }
  const std::string_view head = input.piece();
  const Padded bulk(input.piece());
  Batch batch(budget, plan.text.eol);
  try {
    BatchWire::unpack(batch, head, bulk.view());
    replace_layout(batch, input.piece());
  } catch (const BatchWire::Malformed&) {
    return;
  }
  apply_stages(fork_all(stages), batch);

  const Packed answer = Packed::of(batch);
  const Padded answer_bulk(answer.bulk);
  Budget ample(UINT64_MAX);
  Batch arrived(ample, plan.text.eol);
  try {
    BatchWire::unpack(arrived, answer.head, answer_bulk.view());
  } catch (const BatchWire::Malformed&) {
    return;
  }
  if (answer.bulk.size() > 64 * kKiB || has_made_up_ending(batch)) return;
  expect_same(records_of(arrived), records_of(batch), "records cross the wire unchanged");
}

// A step that does anything to its batches.
Step step_of(std::function<void(Batch&)> action) {
  struct Calling final : Stage {
    std::unique_ptr<Stage> fork() const override { return std::make_unique<Calling>(*this); }
    void apply(Batch& batch) override { call(batch); }
    std::function<void(Batch&)> call;
  };
  const auto stage = std::make_shared<Calling>();
  stage->call = std::move(action);
  Step result = step("sample", "1");
  result.prepared = stage;
  return result;
}

struct Table {
  Format format;
  std::string text;
};

const std::vector<Table>& tables() {
  static const std::vector<Table> all = [] {
    const std::string sheet = "Title\na,b\nx,1\n,\n\"y\n\",z\r\nx,3";
    Job job;
    job.format = Format::csv;
    job.to = Format::records;
    return std::vector<Table>{{Format::csv, sheet},
                              {Format::plain, "x 1\ny z\r\nx 3"},
                              {Format::jsonl, "{\"a\":\"x\",\"b\":1}\n\n{\"a\":[2]}\n"},
                              {Format::records, transform(job, sheet)}};
  }();
  return all;
}

const std::vector<std::vector<Step>>& step_lists() {
  static const std::vector<std::vector<Step>> lists = {
      {},
      {step("where", "2>1")},
      {step("grep", "x"), step("fields", "r1,1")},
      {step("in", "1"), step("replace", "x", "\\n")},
      {step("drop-fields", "a")},
      {step("drop", "2of3"), step("tr", "x", "\\r")},
      {step("number"), step("head", "2")},
      {step("count-by", "1")},
  };
  return lists;
}

void check_answer(Input& input) {
  const Table& table = tables()[input.byte() % tables().size()];
  const std::string_view head = input.piece();
  const std::string_view bulk = input.piece();
  const std::string_view layout = input.piece();
  const auto take_answer = [&](Batch& batch) {
    char* const inbox = BatchWire::inbox(batch).reserve(bulk.size());
    try {
      BatchWire::unpack_result(batch, head, {inbox, bulk.copy(inbox, bulk.size())});
      replace_layout(batch, layout);
    } catch (const BatchWire::Malformed&) {
      throw Error("the answer is no batch");
    }
  };
  Job job;
  job.format = table.format;
  job.steps = step_lists()[input.byte() % step_lists().size()];
  job.steps.insert(job.steps.begin(), step_of(take_answer));
  job.to = input.one_of<std::optional<Format>>(
      {std::nullopt, Format::jsonl, Format::csv, Format::records});
  job.rejects = input.one_of({"", "yes"});
  outcome_of(job, table.text);
}

// A table's first batch as it is sent after these steps.
Packed packed_after(const Table& table, const std::vector<Step>& steps, bool collects_rejects) {
  std::optional<Packed> packed;
  Job job;
  job.format = table.format;
  job.steps = steps;
  job.steps.push_back(step_of([&](Batch& batch) {
    if (!packed) packed = Packed::of(batch);
  }));
  job.rejects = collects_rejects ? "yes" : "";
  outcome_of(job, table.text);
  return packed.value();
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::vector<Step>> runs = step_lists();
  runs.resize(6);
  runs[3] = {runs[3][1]};
  runs[3][0].field = "1";
  runs.push_back({step("to", "jsonl", "named", ""), step("to-eol")});
  runs.push_back({step("to", "records", "named", "")});
  runs.push_back({step("split-key", "1", "9", "csv")});

  std::vector<std::string> all;
  for (int index = 0; index < static_cast<int>(tables().size()); ++index) {
    const Table& table = tables()[index];
    const Packed request = packed_after(table, {}, index % 2 == 0);
    for (const std::vector<Step>& run : runs) {
      const remote::Plan plan{{.to_eol = ToEol::crlf}, {run}};
      all.push_back(Input::of({1}, {encode(plan), request.head, request.bulk, request.layout}));
    }
    for (int list = 0; list < static_cast<int>(step_lists().size()); ++list) {
      const Packed answer = packed_after(table, step_lists()[list % 4], list < 4);
      all.push_back(
          Input::of({2, index, list, list / 2, 1}, {answer.head, answer.bulk, answer.layout}));
    }
  }
  const std::string hello = encode(remote::Hello{"0.1.0", "secret", "job", 100, 4096});
  const std::string plan = encode(remote::Plan{{}, {runs[2]}});
  const std::string failure = encode(Failure{Error::Kind::cancelled, "why"});
  for (char kind = 0; kind < 4; ++kind) {
    all.push_back(Input::of(
        {0, kind % 2, 2, 4, 0, 1, 6},
        {std::string{kind, 0, 9, 1}, hello, "", plan, "", "", "", failure, "", "h", "b"}));
  }
  all.push_back(Input::of({0, 0, 2, 4, 1}, {"", hello, "", plan, "", failure}));
  return all;
}

std::vector<std::string_view> words() {
  return {"LMLK", "\xff\xff\xff\xff", "\r\n", "\4trim", "\4keep", "\x08grep-out", "\3tsv"};
}

void check(Input& input) {
  input.one_of({check_link, check_request, check_answer})(input);
}

}  // namespace linemill::fuzz
