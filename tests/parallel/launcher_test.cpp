#include "parallel/launcher.h"

#include "support/files.h"

namespace modex::launcher_test {
namespace {

TEST(Launcher, TasksThatMpiDidNotJoinAreRefused) {
  const ScopedVariable allocation("SLURM_NTASKS", "4");
  const ScopedVariable no_terminal("SLURM_PTY_PORT", "");
  const ScopedVariable tasks("SLURM_STEP_NUM_TASKS", "4");
  EXPECT_THAT(input_error_of([] { check_world_against_launcher(1); }),
              testing::HasSubstr("started 4 tasks"));
  EXPECT_NO_THROW(check_world_against_launcher(4));
  {
    const ScopedVariable batch_script("SLURM_STEP_NUM_TASKS", "");
    EXPECT_NO_THROW(check_world_against_launcher(1));
  }
  const ScopedVariable mpirun_of_one("OMPI_COMM_WORLD_SIZE", "1");
  EXPECT_NO_THROW(check_world_against_launcher(1));
}

}  // namespace
}  // namespace modex::launcher_test
