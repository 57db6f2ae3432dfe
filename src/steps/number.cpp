// --number.

#include <charconv>
#include <cstring>

#include "steps/counting_stage.hpp"

namespace linemill {
namespace {

void number_records(Batch& batch, std::uint64_t before) {
  constexpr std::size_t kWidth = 64;
  const Lines lines = batch.lines();
  const std::size_t digits = std::to_string(before + lines.count).size();
  char* const begin = batch.spare_text(lines.text_size + lines.count * (digits + 1));
  std::uint32_t* const stops = batch.spare_stops(lines.count);
  char* out = begin;
  for (std::size_t i = 0; i < lines.count; ++i) {
    out = std::to_chars(out, out + digits, before + i + 1).ptr;
    *out++ = '\t';
    const std::string_view line = lines.whole(i);
    std::memcpy(out, line.data(), kWidth);
    if (line.size() > kWidth) std::memcpy(out, line.data(), line.size());
    out += line.size();
    stops[i] = out - begin;
  }
  batch.adopt_spare();
}

std::unique_ptr<Stage> make_number(const Step& /*step*/, const StageContext& context) {
  return make_counting_stage(context, &number_records);
}

}  // namespace

extern const StepKind kNumber{"number", "", "put each record's number and a tab in front",
                              make_number};

}  // namespace linemill
