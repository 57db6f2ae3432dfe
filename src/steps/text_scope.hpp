#pragma once

#include "steps/stage.hpp"

// What a step on text works on.
namespace linemill {

// For a rewrite: whole records, and also the header, the titles and the comments.
std::unique_ptr<Stage> on_all_rows(std::unique_ptr<Stage> stage, const StageContext& context);

// The value of one field of each record.
std::unique_ptr<Stage> on_field(std::string_view field, std::unique_ptr<Stage> stage, bool rewrites,
                                const StageContext& context);

}  // namespace linemill
