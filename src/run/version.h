#pragma once

#include <string>

namespace modex {

/// Such as "0.1.0".
std::string version_number();
/// "modex VERSION", and then a line for each back end of this build.
std::string version_text();

}  // namespace modex
