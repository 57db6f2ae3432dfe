// --to-eol, which runs after all other steps.

#include <cstring>

#include "steps/stage.hpp"

namespace linemill {
namespace {

class RewriteEndings final : public Stage {
 public:
  explicit RewriteEndings(bool crlf) : ending_(crlf ? "\r\n" : "\n") {}

  std::unique_ptr<Stage> fork() const override { return std::make_unique<RewriteEndings>(*this); }

  void apply(Batch& batch) override {
    const Lines lines = batch.lines();
    const std::string_view ending = ending_;
    char* const out = batch.spare_text(lines.text_size + lines.count);
    std::uint32_t* const stops = batch.spare_stops(lines.count);
    std::size_t size = 0;
    for (std::size_t i = 0; i < lines.count; ++i) {
      const std::string_view content = lines.content(i);
      copy_padded(out + size, content);
      size += content.size();
      // After a lone LF, this copies the literal's terminator.
      std::memcpy(out + size, ending.data(), 2);
      stops[i] = size += lines.ending_sizes[i] > 0 ? ending.size() : 0;
    }
    batch.adopt_spare();
    batch.set_ending_sizes(ending.size());
  }

 private:
  std::string_view ending_;
};

std::unique_ptr<Stage> make_to_eol(const Step& /*step*/, const StageContext& context) {
  return std::make_unique<RewriteEndings>(context.text.to_eol == ToEol::crlf);
}

}  // namespace

extern const StepKind kToEol{"to-eol", "", "", make_to_eol, StepKind::Scope::text_rewrite};

}  // namespace linemill
