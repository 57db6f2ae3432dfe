#include "io/converter.hpp"
#include "io/decode/decoder.hpp"

namespace linemill {
namespace {

class IconvDecoder final : public Decoder {
 public:
  explicit IconvDecoder(const std::string& encoding)
      : encoding_(encoding), converter_(encoding, Converter::Direction::to_utf8) {}

  void decode(std::string_view& in, std::span<char>& out) override {
    if (!converter_.convert(in, out)) {
      throw Damage{"text", "is not valid " + encoding_ + "; check --encoding"};
    }
  }

  void finish(std::string_view rest, std::span<char>& out) override {
    if (!rest.empty()) {
      throw Damage{encoding_ + " text", "ends in part of a character; check --encoding"};
    }
    converter_.finish(out);
  }

 private:
  std::string encoding_;
  Converter converter_;
};

}  // namespace

std::unique_ptr<Decoder> make_iconv_decoder(const std::string& encoding) {
  return std::make_unique<IconvDecoder>(encoding);
}

}  // namespace linemill
