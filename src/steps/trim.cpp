// --trim.

#include "format/splicer.hpp"
#include "steps/stage.hpp"

namespace linemill {
namespace {

bool is_blank(char byte) {
  return byte == ' ' || byte == '\t';
}

class Trim final : public Stage {
 public:
  std::unique_ptr<Stage> fork() const override { return std::make_unique<Trim>(); }

  void apply(Batch& batch) override {
    Splicer splicer(batch);
    const Lines lines = splicer.lines();
    for (std::size_t i = 0; i < lines.count; ++i) {
      const std::string_view content = lines.content(i);
      std::size_t start = 0;
      std::size_t stop = content.size();
      while (start < stop && is_blank(content[start])) ++start;
      while (start < stop && is_blank(content[stop - 1])) --stop;
      if (start > 0) splicer.cut(i, content.substr(0, start));
      if (stop < content.size()) splicer.cut(i, content.substr(stop));
    }
    splicer.finish();
  }
};

std::unique_ptr<Stage> make_trim(const Step& /*step*/, const StageContext& /*context*/) {
  return std::make_unique<Trim>();
}

}  // namespace

extern const StepKind kTrim{"trim", "", "remove leading and trailing spaces and tabs", make_trim,
                            StepKind::Scope::text_rewrite};

}  // namespace linemill
