#pragma once

#include <cstdint>

#include "core/error.h"

namespace modex {

/// A wait for other ranks has passed its deadline, or the connection to one has broken.
class LostContact : public Error {
 public:
  using Error::Error;
};

/// Another start may cure lost contact, but would meet an error again.
enum class FailureKind : uint8_t { kError, kLostContact };

/// Tells launch/run or a Slurm job that this rank is about to end the job, through the file that
/// they name in MODEX_FAILURE_FILE. mpirun may never return when it cannot reach a host, and its
/// status does not say whether to start again.
void report_failure(FailureKind kind, int status);
/// For rank 0. A start with no finish means that a rank was lost, though mpirun may return 0.
void report_start();
void report_finish(int status);

/// Keeps a process that no launcher has started from listening for peers. Call it before MPI
/// starts.
void stay_off_network_if_alone();

/// Whether a launcher started this process as one of several.
bool has_sibling_tasks();

/// Throws an InputError if the launcher started several tasks that MPI did not join. Each would
/// otherwise do the whole job alone, and all into the same folder.
void check_world_against_launcher(int world_size);

}  // namespace modex
