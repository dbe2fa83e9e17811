#include "parallel/launcher.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.h"
#include "core/log.h"

namespace modex {
namespace {

void tell_supervisor(std::string_view line) {
  const std::optional<std::string> path = environment("MODEX_FAILURE_FILE");
  const int file = path ? ::open(path->c_str(), O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  if (file < 0) return;
  [[maybe_unused]] const ssize_t written = ::write(file, line.data(), line.size());
  ::close(file);
}

/// The variable in which a launcher says that it started several tasks, or null.
const char* variable_of_several_tasks() {
  // A terminal from `srun --pty` is one task, whatever its step has.
  const bool at_terminal = isatty(STDIN_FILENO) != 0 || isatty(STDERR_FILENO) != 0;
  if (at_terminal && environment("SLURM_PTY_PORT")) return nullptr;
  // The innermost launcher counts. Slurm sets its variable in srun's tasks, not in a batch script.
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto tasks = environment(variable)) return *tasks == "1" ? nullptr : variable;
  }
  return nullptr;
}

}  // namespace

void report_start() { tell_supervisor("started\n"); }

void report_finish(int status) { tell_supervisor(format_text("finished {}\n", status)); }

void report_failure(FailureKind kind, int status) {
  tell_supervisor(
      format_text("{} {}\n", kind == FailureKind::kLostContact ? "lost" : "error", status));
}

void stay_off_network_if_alone() {
  for (const char* variable : {"PMIX_RANK", "PMI_RANK", "PMI_FD", "OMPI_COMM_WORLD_SIZE",
                               "SLURM_STEP_NUM_TASKS", "ALPS_APP_PE"}) {
    if (environment(variable)) return;
  }
  for (const auto& [name, value] :
       {std::pair{"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self"},
        {"OMPI_MCA_coll", "^ucc,hcoll"},
        {"OMPI_MCA_osc", "^ucx"},
        {"OMPI_MCA_ess_singleton_isolated", "1"},  // Open MPI 4's daemon.
        {"NCCL_SOCKET_IFNAME", "lo"}}) {
    ::setenv(name, value, 1);
  }
}

bool has_sibling_tasks() { return variable_of_several_tasks() != nullptr; }

void check_world_against_launcher(int world_size) {
  const char* variable = variable_of_several_tasks();
  if (world_size > 1 || variable == nullptr) return;
  throw InputError(
      "the launcher started {} tasks ({}), but MPI's world has one rank; use the mpirun of the "
      "MPI that modex was built with, or `srun --mpi=pmix` after `launch/setup --mpi=site`",
      environment(variable).value_or(""), variable);
}

}  // namespace modex
