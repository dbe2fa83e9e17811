#include "core/hash.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include "core/error.h"
#include "core/files.h"

namespace modex {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
    throw Error("OpenSSL offers no SHA-256");
  }
}

void Sha256::update(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::finish() {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  std::string hex;
  for (const unsigned byte : digest) hex += {kDigits[byte / 16], kDigits[byte % 16]};
  return hex;
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.update(bytes);
  return hash.finish();
}

std::string sha256_of_file(const fs::path& path) {
  std::ifstream file = open_input(path);
  std::string buffer(size_t{1} << 20, '\0');
  Sha256 hash;
  while (file.read(buffer.data(), std::ssize(buffer)).gcount() > 0) {
    hash.update({buffer.data(), static_cast<size_t>(file.gcount())});
  }
  if (file.bad()) throw Error("cannot read {}: {}", path.string(), system_error_text());
  return hash.finish();
}

}  // namespace modex
