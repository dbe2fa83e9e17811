#pragma once

#include <string>

namespace modex {

/// "modex VERSION", and then a line for each back end of this build.
std::string version_text();

}  // namespace modex
