#include "data/download/hub.h"

#include <algorithm>

#include "core/error.h"
#include "core/io/permissions.h"
#include "core/log.h"
#include "data/download/download.h"
#include "text/unicode.h"

namespace modex {
namespace {

/// huggingface_hub still reads some variables by their older names.
std::optional<std::string> hub_variable(const char* name, const char* older_name) {
  const auto value = environment(name);
  return value ? value : environment(older_name);
}

fs::path hub_home() { return environment("HF_HOME").value_or(user_cache_folder() / "huggingface"); }

fs::path model_cache(std::string name) {
  if (const size_t slash = name.find('/'); slash != std::string::npos) name.replace(slash, 1, "--");
  const auto folder = hub_variable("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE");
  return (folder ? fs::path(*folder) : hub_home() / "hub") / ("models--" + name);
}

std::string first_word_of(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

bool is_hex(const std::string& text, size_t length) {
  return text.size() == length && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_offline() {
  const std::string value =
      ascii_lower(hub_variable("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE").value_or(""));
  return value == "1" || value == "true" || value == "yes" || value == "on";
}

std::string address(const std::string& model, const std::string& revision,
                    const std::string& file) {
  std::string endpoint = environment("HF_ENDPOINT").value_or("https://huggingface.co");
  if (endpoint.ends_with('/')) endpoint.pop_back();
  return format_text("{}/{}/resolve/{}/{}", endpoint, model, revision, file);
}

std::string token() {
  const fs::path file = environment("HF_TOKEN_PATH").value_or(hub_home() / "token");
  return hub_variable("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN").value_or(first_word_of(file));
}

bool found(const Download& response, const std::string& url) {
  if (response.succeeded() || response.status == 404) return response.succeeded();
  const bool refused = response.status == 401 || response.status == 403;
  throw InputError("cannot download {}: HTTP status {}{}; {}", url, response.status,
                   refused ? "; check the name, and set HF_TOKEN for a private model" : "",
                   kOfflineAdvice);
}

}  // namespace

bool HubModel::is_valid_name(const std::string& name) {
  const auto is_part = [](std::string_view part) {
    return !part.empty() && part.front() != '.' && std::ranges::all_of(part, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
    });
  };
  const size_t at = name.find('@');
  const std::string model = name.substr(0, at);
  const size_t slash = model.find('/');
  return is_part(model.substr(0, slash)) &&
         (slash == std::string::npos || is_part(model.substr(slash + 1))) &&
         (at == std::string::npos || is_part(name.substr(at + 1)));
}

HubModel::HubModel(const std::string& name, const std::string& commit)
    : name_(name.substr(0, name.find('@'))),
      revision_(name == name_ ? "main" : name.substr(name_.size() + 1)),
      cache_(model_cache(name_)) {
  for (const std::string& known : {commit, revision_, first_word_of(cache_ / "refs" / revision_)}) {
    if (commit_.empty() && is_hex(known, 40)) commit_ = known;
  }
}

fs::path HubModel::absence_marker(const std::string& file) const {
  return cache_ / ".no_exist" / commit_ / file;
}

bool HubModel::fetch(const std::string& file) {
  if (!commit_.empty() && fs::exists(folder() / file)) return true;
  if (!commit_.empty() && fs::exists(absence_marker(file))) return false;
  if (is_offline())
    throw InputError("HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set, and {} is not in {}; {}", file,
                     cache_.string(), kOfflineAdvice);

  const PublicData for_a_shared_cache;
  if (commit_.empty() && !pin_commit(file)) return false;

  const std::string url = address(name_, commit_, file);
  StagedFile staged(folder() / file);
  Download response = download(url, staged, token());
  if (!found(response, url)) {
    // The marker is for good, so a mirror's or a proxy's own 404 does not earn one.
    if (response.headers["x-error-code"] == "EntryNotFound") write_file(absence_marker(file), "");
    return false;
  }
  if (const std::string& expected = response.headers["x-linked-etag"];
      is_hex(expected, 64) && expected != response.sha256) {
    throw InputError("{} arrived damaged: its SHA-256 is not the one that the hub lists", url);
  }
  staged.commit();
  note(format_text("downloaded {} of {}", file, name_));
  return true;
}

bool HubModel::pin_commit(const std::string& file) {
  const std::string url = address(name_, revision_, file);
  Download response = download_headers(url, token());
  if (!found(response, url)) return false;
  const std::string& commit = response.headers["x-repo-commit"];
  if (!is_hex(commit, 40)) throw InputError("{} did not answer as a model hub does", url);
  commit_ = commit;
  write_file(cache_ / "refs" / revision_, commit_);
  return true;
}

}  // namespace modex
