#pragma once

namespace modex {

/// Has the process end without destroying what was made before this call. libtorch would spend a
/// third of a short command's time unregistering its operators. For programs, not for libraries.
void skip_library_teardown();

}  // namespace modex
