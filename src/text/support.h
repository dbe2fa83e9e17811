#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace modex {

/// Tells whether several different texts have a token. A vocabulary is shipped with its model, so a
/// token of one or two could give away a name or a password.
class Support {
 public:
  static constexpr size_t kLeastTexts = 3;

  /// Equal for texts that differ only in case, spaces and punctuation.
  static size_t key_of(std::string_view text);

  void add(size_t text_key);
  bool enough() const { return count_ == kLeastTexts; }

 private:
  std::array<size_t, kLeastTexts> keys_{};
  size_t count_ = 0;
};

}  // namespace modex
