#include "support/ranks.h"

namespace modex {

std::unique_ptr<Communicator> make_stand_in_world() { return nullptr; }

}  // namespace modex
