#pragma once

#include <cstdint>
#include <string>

#include "core/json.h"
#include "data/nlu/source_row.h"
#include "data/text_reader.h"

namespace modex {

/// The text and slots of a table's row or a JSON row. `slots` is a list of character spans, or the
/// text again with inline slots. If it is null or blank, the text itself may have inline slots.
/// `unit` is what the format's spans count, where --offsets does not say.
SourceRow with_slots(const std::string& text, const Json& slots, TextReader& file, int64_t line,
                     OffsetUnit unit = OffsetUnit::kAuto);

}  // namespace modex
