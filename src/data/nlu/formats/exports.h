#pragma once

#include "data/json_document.h"
#include "data/nlu/source_row.h"

// The JSON files in which other trainers keep an assistant.
namespace modex {

void read_rasa_json(const JsonDocument& document, const SourceSink& rows, const RuleSink& rules);
void read_luis(const JsonDocument& document, const SourceSink& rows, const RuleSink& rules);
/// Of Azure's conversational language understanding.
void read_clu(const JsonDocument& document, const SourceSink& rows, const RuleSink& rules);

}  // namespace modex
