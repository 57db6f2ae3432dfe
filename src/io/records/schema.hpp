#pragma once

#include <linemill/records/schema.hpp>

// What a reader or a writer does with a schema. All of it works on memory and is thread-safe.
namespace linemill::records {

// A parsed schema takes about a hundred times its stored size.
inline constexpr std::size_t kMaxSchemaBytes = 1 << 20;

// Throws if parse_schema() would refuse the result.
std::string serialise_schema(const Type& type);
// Safe on any input.
Type parse_schema(std::string_view bytes);

// For messages: "list<int64>".
std::string type_name(const Type& type);

// Matches fields by name, and throws if one has changed its type. The plan points into `stored`.
std::unique_ptr<Plan> plan_reading(const Type& stored, const Type& wanted);

}  // namespace linemill::records
