#pragma once

#include <memory>
#include <string>

#include "io/decode/decoder.hpp"
#include "io/lookahead.hpp"

namespace linemill {

// The decoded bytes of `stored`. `name` is the input's, for messages.
std::unique_ptr<Reader> make_decoding_reader(Lookahead stored, std::unique_ptr<Decoder> decoder,
                                             std::string name, const ReadContext& context);

// The same, except that members which give their size are left to Reader::fill().
std::unique_ptr<Reader> make_decompressing_reader(Lookahead stored, const Codec& codec,
                                                  std::string name, const ReadContext& context);

}  // namespace linemill
