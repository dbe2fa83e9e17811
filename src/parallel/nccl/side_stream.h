#pragma once

#include <memory>

namespace modex {

/// A device's queue of work beside its compute stream. No call blocks the host.
class SideStream {
 public:
  /// A point in the queue.
  class Mark {
   public:
    virtual ~Mark() = default;

    virtual bool reached() = 0;
    /// Computation that is queued from now on starts only after this point.
    virtual void hold_compute() = 0;
  };

  virtual ~SideStream() = default;

  /// Another on the same device, which does not wait for this one.
  virtual std::unique_ptr<SideStream> sibling() = 0;
  /// The stream, as NCCL takes it.
  virtual void* handle() = 0;
  /// What is queued here from now on starts only after the computation queued so far.
  virtual void follow_compute() = 0;
  virtual std::shared_ptr<Mark> mark() = 0;
};

}  // namespace modex
