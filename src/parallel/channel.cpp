#include "parallel/channel.h"

namespace modex {

void Channel::barrier(std::string_view what) {
  int64_t nothing = 0;
  sum({&nothing, 1}, what);
}

// Down a binary tree, so that no rank holds more than two copies in flight.
std::string Channel::broadcast(std::string bytes, std::string_view what) {
  if (!is_root()) bytes = receive((rank() - 1) / 2, Topic::kControl, what);
  for (const int child : {(2 * rank()) + 1, (2 * rank()) + 2}) {
    if (child < size()) send(child, Topic::kControl, bytes);
  }
  // Sends advance only inside the library, so nobody may leave for long work before all have it.
  barrier(what);
  return bytes;
}

}  // namespace modex
