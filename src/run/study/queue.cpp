#include "run/study/queue.h"

#include <utility>

#include "checkpoint/run_files.h"
#include "config/load.h"
#include "core/format.h"
#include "core/log.h"

namespace modex {

StudyQueue::StudyQueue(const StudyFolder& folder, std::vector<Chain> chains)
    : folder_(&folder), chains_(std::move(chains)) {}

StudyQueue::~StudyQueue() {
  if (chain_ < chains_.size()) leave_chain();
}

CellJob StudyQueue::next() {
  for (; chain_ < chains_.size(); leave_chain()) {
    const Chain& chain = chains_[chain_];
    for (; cell_ < chain.cells.size() && folder_->finished(chain.cells[cell_]); ++cell_) {
      std::error_code still_open;  // Space is all that is lost.
      fs::remove_all(RunFiles(folder_->path() / chain.cells[cell_].run).checkpoints(), still_open);
      cell_was_tried_ = false;
    }
    if (cell_ == chain.cells.size()) continue;
    if (!std::exchange(cell_was_tried_, true)) return job_of(chain);
    note(format_text("warning: {} has not finished, so its chain ends there",
                     chain.cells[cell_].run));
  }
  return {};
}

CellJob StudyQueue::job_of(const Chain& chain) {
  folder_->begin(chain);
  const Cell& cell = chain.cells[cell_];
  CellJob job{.out = folder_->path() / cell.run};
  note(format_text("\nstudy:  chain {} of {}, {}, in {}", chain_ + 1, chains_.size(), chain.variant,
                   job.out));
  // Cells are compared, so those that have a choice take one precision, whatever hardware they
  // meet.
  if (const Precision settled = folder_->settled_precision();
      settled != Precision::kAuto && !cell.config.uses_word_vectors())
    job.overrides.push_back(format_text("precision={}", settled));
  if (cell_ > 0) {
    job.model = RunFiles(folder_->path() / chain.cells[cell_ - 1].run).model();
    for (const std::string& key : update_overrides(cell)) job.overrides.push_back(key);
    return job;
  }
  // Not the base config, which someone may have edited in the hours since it was checked.
  StagedFile& file = config_file_.emplace(folder_->path() / "config.yaml");
  file.write(config_to_yaml(cell.config));
  job.config = file.path();
  return job;
}

void StudyQueue::leave_chain() {
  config_file_.reset();
  if (cell_was_tried_) folder_->release(chains_[chain_]);
  ++chain_;
  cell_ = 0;
  cell_was_tried_ = false;
}

}  // namespace modex
