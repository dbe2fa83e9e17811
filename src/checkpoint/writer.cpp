#include "checkpoint/writer.h"

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "core/format.h"
#include "core/hash.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

using Contents = CheckpointWriter::Contents;

fs::path staged_folder(const CheckpointManager& checkpoints, int64_t step) {
  return hidden_sibling(checkpoints.checkpoint(step), "partial");
}

/// What `action` threw, or nothing.
template <typename Action>
std::string problem_in(Action action) {
  try {
    action();
    return {};
  } catch (const fs::filesystem_error& error) {
    return format_text("cannot use {}: {}", error.path1().string(), error.code().message());
  } catch (const std::exception& error) {
    return error.what();
  }
}

void write_lists(const fs::path& staged, const Contents& contents,
                 const std::vector<WrittenShard>& shards) {
  Manifest manifest{.step = contents.step, .model = contents.describe(staged)};
  CheckpointRecord record{.state = contents.state};
  for (const WrittenShard& shard : shards) {
    if (!fs::exists(staged / weights_file(shard.unit))) {
      throw Error(
          "rank 0 cannot see {}; the run folder must be on a file system that all ranks share",
          (staged / weights_file(shard.unit)).string());
    }
    manifest.files[weights_file(shard.unit)] = shard.weights_checksum;
    if (shard.moments_checksum.empty()) continue;
    record.files[moments_file(shard.unit)] = shard.moments_checksum;
    record.optimizer_steps[shard.unit] = shard.steps;
  }
  for (const auto& entry : fs::recursive_directory_iterator(staged)) {
    const std::string file = entry.path().lexically_relative(staged).string();
    const bool of_shards = file.starts_with("units/") || file.starts_with("optimizer/");
    if (entry.is_regular_file() && !of_shards) manifest.files[file] = sha256_of_file(entry.path());
  }
  manifest.write(staged);
  record.write(staged);
}

// In this order, a crash at any point leaves a checkpoint from which the model can be had again.
void commit(const CheckpointManager& checkpoints, int keep, const Contents& contents,
            const std::vector<WrittenShard>& shards) {
  const fs::path staged = staged_folder(checkpoints, contents.step);
  write_lists(staged, contents, shards);
  replace_folder(staged, checkpoints.checkpoint(contents.step));
  if (contents.publish) publish_model(checkpoints.checkpoint(contents.step), checkpoints.model());
  checkpoints.prune(keep, contents.best_step);
}

}  // namespace

CheckpointWriter::CheckpointWriter(CheckpointManager checkpoints, const CheckpointConfig& config,
                                   Channel& channel)
    : checkpoints_(std::move(checkpoints)), config_(config), channel_(&channel) {}

void CheckpointWriter::reserve(const UnitRegistry& registry) {
  if (!config_.background) return;
  int64_t numbers = 0;
  for (const Unit& unit : registry.units())
    numbers += unit.owner_rank == channel_->rank() ? unit.snapshot_size() : 0;
  if (!room_.defined() || room_.numel() < numbers)
    room_ = large_zeros(numbers, at::dtype(at::kFloat));
}

void CheckpointWriter::save(const UnitRegistry& registry, std::span<const Moments> optimizer,
                            Contents contents) {
  if (contents.publish) held_.reset();
  finish();
  reserve(registry);
  contents_ = std::move(contents);
  std::vector<Shard> taken = take_shards(registry, optimizer, frozen_, room_);
  if (contents_.hold) {
    held_ = std::move(taken);
    return;
  }
  start_writing(std::move(taken));
  if (!config_.background) finish();
}

void CheckpointWriter::start_writing(std::vector<Shard> taken) {
  const std::string not_taken = problem_in([&] { check_finite(taken); });
  if (!not_taken.empty()) taken.clear();
  writing_.emplace([shards = std::move(taken), staged = staged_folder(checkpoints_, contents_.step),
                    frozen = frozen_, not_taken] {
    Written written{.problem = not_taken};
    written.problem += problem_in([&] {
      for (const Shard& shard : shards)
        written.shards.push_back(write_shard(shard, staged, frozen));
    });
    return written;
  });
}

bool CheckpointWriter::busy() const {
  return (writing_ && !writing_->done()) || (committing_ && !committing_->done());
}

void CheckpointWriter::advance() {
  if (committing_) {
    const std::string problem = committing_->take();
    committing_.reset();
    if (!problem.empty()) fail(problem);
  }
  if (!writing_) return;
  const Written own = writing_->take();
  writing_.reset();
  frozen_ = {checkpoints_.checkpoint(contents_.step)};
  for (const WrittenShard& shard : own.shards)
    frozen_.checksums[weights_file(shard.unit)] = shard.weights_checksum;
  start_commit(own);
}

void CheckpointWriter::start_commit(const Written& own) {
  std::vector<WrittenShard> shards;
  for (const Written& written : channel_->gather(own, "the checkpoint's files to be written")) {
    if (!written.problem.empty()) fail(written.problem);
    shards.insert(shards.end(), written.shards.begin(), written.shards.end());
  }
  // A send may advance only inside MPI, and its rank might next block on a GPU, waiting for rank 0.
  channel_->barrier("the checkpoint's files to be listed");
  if (!channel_->is_root()) return;
  committing_.emplace(
      [checkpoints = checkpoints_, keep = config_.keep, contents = contents_, shards] {
        return problem_in([&] { commit(checkpoints, keep, contents, shards); });
      });
}

void CheckpointWriter::release() {
  if (held_) start_writing(std::move(*held_));
  held_.reset();
}

void CheckpointWriter::finish() {
  release();
  while (writing_ || committing_) {
    channel_->wait_until([this] { return !busy(); }, "its files to reach the disk");
    advance();
  }
  channel_->barrier("the checkpoint to be committed");
}

void CheckpointWriter::fail(const std::string& problem) const {
  std::error_code left_for_the_next_job;
  fs::remove_all(staged_folder(checkpoints_, contents_.step), left_for_the_next_job);
  const std::vector<int64_t> steps = checkpoints_.steps();
  throw Error("cannot save step {}: {}; {}", contents_.step, problem,
              steps.empty()
                  ? "there is no checkpoint yet"
                  : "the last good checkpoint is " + checkpoints_.checkpoint(steps[0]).string());
}

}  // namespace modex
