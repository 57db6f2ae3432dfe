#pragma once

#include <linemill/records/codec.hpp>

// Makes argument-dependent lookup search the global namespace as well as the struct's own.
struct LinemillGlobalNamespace;

namespace linemill::records {

template <class T, class = LinemillGlobalNamespace>
struct Tag {};

template <auto... Members>
struct Fields {
  std::string_view names;
};

template <class T>
concept Record = requires { linemill_fields(Tag<T>{}); };

template <class T, class List>
struct RecordCodec;

template <class T, auto... Members>
struct RecordCodec<T, Fields<Members...>> {
  static_assert(sizeof...(Members) > 0, "a record needs at least one field");

  template <auto Member>
  using Field = std::remove_reference_t<decltype(std::declval<T&>().*Member)>;
  using Parts = Types<Field<Members>...>;

  static Type type() {
    return record_type(linemill_fields(Tag<T>{}).names, {Codec<Field<Members>>::type()...});
  }
  static std::size_t size(const T& value) {
    return (Codec<Field<Members>>::size(value.*Members) + ...);
  }
  static char* write(char* at, const T& value) {
    ((at = Codec<Field<Members>>::write(at, value.*Members)), ...);
    return at;
  }
  [[gnu::always_inline]] static const char* read(const char* at, const char* end, T& value,
                                                 const Plan* plan) {
    if (plan != nullptr) return read_by_plan(at, end, value, *plan);
    ((at = Codec<Field<Members>>::read(at, end, value.*Members, nullptr)), ...);
    return at;
  }

 private:
  template <auto Member>
  static const char* read_field(const char* at, const char* end, T& value, const Plan* plan) {
    return Codec<Field<Member>>::read(at, end, value.*Member, plan);
  }

  template <auto Member>
  static std::string encoded_default() {
    const auto fresh = std::make_unique<T>();
    std::string bytes(Codec<Field<Member>>::size((*fresh).*Member), '\0');
    Codec<Field<Member>>::write(bytes.data(), (*fresh).*Member);
    return bytes;
  }

  [[gnu::noinline]] static const char* read_by_plan(const char* at, const char* end, T& value,
                                                    const Plan& plan) {
    static constexpr std::array kReaders{&read_field<Members>...};
    for (const Plan::Part& part : plan.parts) {
      at = part.wanted == Plan::kUnwanted ? skip(*part.stored, at, end)
                                          : kReaders[part.wanted](at, end, value, part.plan.get());
    }
    // Decoding a default works where assigning it would not, as for a C array.
    for (const std::size_t field : plan.absent) {
      static const std::array kDefaults{encoded_default<Members>()...};
      const std::string& bytes = kDefaults[field];
      kReaders[field](bytes.data(), bytes.data() + bytes.size(), value, nullptr);
    }
    return at;
  }
};

template <Record T>
struct Codec<T> : RecordCodec<T, decltype(linemill_fields(Tag<T>{}))> {};

}  // namespace linemill::records

// `&Type::a, &Type::b, ...`. The preprocessor does not recurse, so each step leaves the next one
// unexpanded, and the rescans pick it up.
#define LINEMILL_MEMBERS_(Type, field, ...) \
  &Type::field __VA_OPT__(, LINEMILL_MEMBERS_AGAIN_ LINEMILL_PARENTHESES_(Type, __VA_ARGS__))
#define LINEMILL_MEMBERS_AGAIN_() LINEMILL_MEMBERS_
#define LINEMILL_PARENTHESES_ ()
#define LINEMILL_RESCAN_(...) LINEMILL_X64_(LINEMILL_X64_(LINEMILL_X64_(__VA_ARGS__)))
#define LINEMILL_X64_(...) LINEMILL_X16_(LINEMILL_X16_(LINEMILL_X16_(LINEMILL_X16_(__VA_ARGS__))))
#define LINEMILL_X16_(...) LINEMILL_X4_(LINEMILL_X4_(LINEMILL_X4_(LINEMILL_X4_(__VA_ARGS__))))
#define LINEMILL_X4_(...) LINEMILL_X1_(LINEMILL_X1_(LINEMILL_X1_(LINEMILL_X1_(__VA_ARGS__))))
#define LINEMILL_X1_(...) __VA_ARGS__
