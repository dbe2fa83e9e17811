#include "cli/version.h"

namespace modex {

std::string version_text() { return "modex " MODEX_VERSION; }

}  // namespace modex
