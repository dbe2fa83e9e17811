#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>

namespace modex {

Finished run_program(const Arguments& command, const std::string& input) {
  const TemporaryFolder streams;
  const fs::path in = streams.write("in", input);
  const fs::path out = streams.write("out", "");
  const fs::path err = streams.write("err", "");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, in.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY, 0);

  Arguments words = command;
  std::vector<char*> argv(words.size() + 1, nullptr);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  pid_t child = 0;
  const int problem =
      posix_spawnp(&child, words.at(0).c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) throw Error("cannot start {}", command[0]);
  int status = 0;
  ::waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(out), read_file(err)};
}

Finished run_ranks(const std::vector<Arguments>& ranks, const std::string& input) {
  Arguments command = {mpirun_program(), "--oversubscribe", "--bind-to", "none"};
  for (const Arguments& arguments : ranks) {
    command.insert(command.end(), {"-n", "1", build_folder() / "modex"});
    command.insert(command.end(), arguments.begin(), arguments.end());
    command.emplace_back(":");
  }
  command.pop_back();
  return run_program(command, input);
}

std::vector<Json> json_lines(const std::string& text) {
  std::vector<Json> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(Json::parse(line));
  return lines;
}

Finished ProgramTest::succeed(int ranks, const Arguments& arguments, const std::string& input) {
  Finished result = run_modex(ranks, arguments, input);
  EXPECT_EQ(result.status, 0) << result.err;
  return result;
}

std::vector<double> ProgramTest::losses() const {
  std::vector<double> values;
  for (const Json& line : json_lines(read_file(run / "metrics.jsonl"))) {
    if (!line.contains("loss")) continue;
    values.push_back(line["loss"]);
    EXPECT_EQ(line["step"], values.size());
    EXPECT_GT(line["grad_norm"], 0);
  }
  return values;
}

Arguments ProgramTest::training(const Arguments& overrides) const {
  Arguments arguments = {"train", source_folder() / "configs/quickstart.yaml", "--out", run};
  // Most tests compare to fp32's rounding. Of two values for a key, the later counts.
  arguments.emplace_back("precision=fp32");
  arguments.insert(arguments.end(), overrides.begin(), overrides.end());
  return arguments;
}

}  // namespace modex
