#include "core/safetensors.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <utility>

#include "core/hash.h"
#include "core/json.h"

namespace modex {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");
constexpr uint64_t kLongestHeader = 100'000'000;

std::string shape_text(at::IntArrayRef shape) { return Json(shape.vec()).dump(); }

/// Writes a file in aligned blocks, and hashes each while it is in the CPU's cache.
class BlockWriter {
 public:
  explicit BlockWriter(const fs::path& path) : file_(path) {}

  void write(const void* data, size_t size) {
    for (std::string_view rest(static_cast<const char*>(data), size); !rest.empty();) {
      const size_t taken = rest.copy(&block_->bytes[used_], kBlock - used_);
      rest.remove_prefix(taken);
      used_ += taken;
      if (used_ == kBlock) flush();
    }
  }

  /// Returns the SHA-256.
  std::string commit() {
    flush();
    file_.commit();
    return hash_.finish();
  }

 private:
  static constexpr size_t kBlock = size_t{4} << 20;
  struct alignas(StagedFile::kPage) Block {
    std::array<char, kBlock> bytes;
  };

  void flush() {
    const std::string_view bytes(block_->bytes.data(), std::exchange(used_, 0));
    hash_.update(bytes);
    bytes.size() < kBlock / 4 ? file_.write(bytes) : file_.write_past_cache(bytes);
  }

  StagedFile file_;
  Sha256 hash_;
  std::unique_ptr<Block> block_ = std::make_unique_for_overwrite<Block>();
  size_t used_ = 0;
};

}  // namespace

SafetensorsReader::SafetensorsReader(fs::path path)
    : path_(std::move(path)), file_(open_input(path_)) {
  try {
    read_header();
  } catch (const Json::exception& error) {
    throw InputError("{} has a damaged header: {}", path_.string(), json_problem(error));
  }
}

void SafetensorsReader::read_header() {
  const uint64_t file_size = fs::file_size(path_);
  uint64_t length = 0;
  file_.read(reinterpret_cast<char*>(&length), sizeof length);
  data_start_ = sizeof length + length;
  if (!file_ || length > kLongestHeader || data_start_ > file_size) {
    throw InputError("{} is not a safetensors file, or is cut short", path_.string());
  }
  std::string text(length, '\0');
  file_.read(text.data(), std::ssize(text));

  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  const auto header = nlohmann::json::parse(text);
  for (const auto& [name, value] : header.items()) {
    if (name == "__metadata__") continue;
    const auto& range = value.at("data_offsets");
    entries_[name] = {value.at("dtype"), value.at("shape"), range.at(0), range.at(1)};
    ranges.emplace_back(entries_[name].begin, entries_[name].end);
  }
  std::ranges::sort(ranges);
  uint64_t covered = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin != covered || end < begin) {
      throw InputError("{} is damaged: its tensors overlap or leave gaps", path_.string());
    }
    covered = end;
  }
  if (covered != file_size - data_start_) {
    throw InputError("{} is damaged: it has {} bytes of tensors but its header lists {}",
                     path_.string(), file_size - data_start_, covered);
  }
}

std::vector<std::string> SafetensorsReader::names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, unused] : entries_) names.push_back(name);
  return names;
}

const SafetensorsReader::Entry& SafetensorsReader::entry(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) throw InputError("{} has no tensor '{}'", path_.string(), name);
  return found->second;
}

at::ScalarType SafetensorsReader::checked_type(const std::string& name) const {
  static const std::map<std::string, at::ScalarType> kTypes = {
      {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}, {"F64", at::kDouble}};
  const Entry& stored = entry(name);
  const auto type = kTypes.find(stored.dtype);
  if (type == kTypes.end()) {
    throw InputError("{}: tensor '{}' has type {}; the types read are F32, F16, BF16 and F64",
                     path_.string(), name, stored.dtype);
  }
  uint64_t bytes = at::elementSize(type->second);
  bool overflow = false;
  for (const int64_t size : stored.shape) {
    overflow = overflow || size < 0 || __builtin_mul_overflow(bytes, size, &bytes);
  }
  if (overflow || bytes != stored.end - stored.begin) {
    throw InputError("{}: the size of tensor '{}' does not fit its shape", path_.string(), name);
  }
  return type->second;
}

void SafetensorsReader::read_into(const std::string& name, const at::Tensor& target) {
  const Entry& stored = entry(name);
  const at::ScalarType type = checked_type(name);
  if (target.sizes() != at::IntArrayRef(stored.shape)) {
    throw InputError("{}: tensor '{}' has shape {}, but the model needs {}", path_.string(), name,
                     shape_text(stored.shape), shape_text(target.sizes()));
  }
  const bool direct = target.is_cpu() && target.is_contiguous() && target.scalar_type() == type;
  const at::Tensor buffer = direct ? target : at::empty(stored.shape, type);
  file_.seekg(static_cast<std::streamoff>(data_start_ + stored.begin));
  file_.read(static_cast<char*>(buffer.data_ptr()), static_cast<std::streamsize>(buffer.nbytes()));
  if (!file_) throw Error("cannot read {}: {}", path_.string(), system_error_text());
  if (!direct) target.copy_(buffer);
}

at::Tensor SafetensorsReader::read(const std::string& name) {
  checked_type(name);
  at::Tensor tensor = at::empty(entry(name).shape, at::kFloat);
  read_into(name, tensor);
  return tensor;
}

std::string write_safetensors(const fs::path& path,
                              const std::map<std::string, at::Tensor>& tensors) {
  Json header = Json::object();
  uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const uint64_t end = offset + (tensor.numel() * sizeof(float));
    header[name] = {
        {"dtype", "F32"}, {"shape", tensor.sizes().vec()}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // Aligns the data for readers that map the file.
  const uint64_t length = text.size();

  BlockWriter file(path);
  file.write(&length, sizeof length);
  file.write(text.data(), text.size());
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor host = tensor.to(at::kCPU, at::kFloat).contiguous();
    file.write(host.data_ptr(), host.nbytes());
  }
  return file.commit();
}

}  // namespace modex
