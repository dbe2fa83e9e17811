#pragma once

namespace modex {

/// Keeps a process that no launcher has started from listening for peers. Call it before MPI
/// starts.
void stay_off_network_if_alone();

/// Throws an InputError if the launcher started several tasks that MPI did not join. Each would
/// otherwise do the whole job alone, and all into the same folder.
void check_world_against_launcher(int world_size);

}  // namespace modex
