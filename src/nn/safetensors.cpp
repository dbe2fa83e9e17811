#include "nn/safetensors.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <utility>

#include "core/hash.h"
#include "core/json.h"

namespace modex {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");
constexpr uint64_t kLongestHeader = uint64_t{16} << 20;
constexpr int kDeepestHeader = 3;  // The header, a tensor, and its shape.
constexpr size_t kMostTensors = 65'536;
constexpr size_t kMostDimensions = 8;
constexpr uint64_t kMostElements = uint64_t{1} << 40;

std::string shape_text(at::IntArrayRef shape) { return Json(shape.vec()).dump(); }

std::optional<at::ScalarType> type_named(const std::string& name) {
  static const std::map<std::string, at::ScalarType> kTypes = {{"F32", at::kFloat},
                                                               {"F16", at::kHalf},
                                                               {"BF16", at::kBFloat16},
                                                               {"F64", at::kDouble},
                                                               {"I8", at::kChar}};
  const auto found = kTypes.find(name);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

// The library would also convert fractions and negative numbers.
std::vector<uint64_t> counts_in(const nlohmann::json& tensor, const char* key) {
  const nlohmann::json& list = tensor.at(key);
  if (!list.is_array() || !std::ranges::all_of(list, &nlohmann::json::is_number_unsigned))
    throw InputError("a tensor's {} is not a list of whole numbers", key);
  return list;
}

void check_shape(const std::string& name, const std::vector<uint64_t>& shape,
                 const std::string& dtype, uint64_t bytes) {
  if (shape.size() > kMostDimensions) {
    throw InputError("tensor '{}' has {} dimensions, and the limit is {}", name, shape.size(),
                     kMostDimensions);
  }
  uint64_t elements = 1;
  for (const uint64_t size : shape) {
    // An empty tensor's other dimensions count too, since they make its strides.
    if (size > kMostElements / elements)
      throw InputError("the shape of tensor '{}' does not fit in 2^40 elements", name);
    elements *= std::max(size, uint64_t{1});
  }
  if (std::ranges::find(shape, uint64_t{0}) != shape.end()) elements = 0;
  const auto type = type_named(dtype);
  if (type && elements * at::elementSize(*type) != bytes)
    throw InputError("the size of tensor '{}' does not fit its shape", name);
}

/// The size of the data that the ranges tile.
uint64_t tiled_bytes(std::vector<std::pair<uint64_t, uint64_t>> ranges) {
  std::ranges::sort(ranges);
  uint64_t covered = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin != covered) throw InputError("its tensors overlap or leave gaps");
    covered = end;
  }
  return covered;
}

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
  const uint64_t file_size = fs::file_size(path_);
  uint64_t length = 0;
  file_.read(reinterpret_cast<char*>(&length), sizeof length);
  if (!file_ || length > file_size - sizeof length)
    throw InputError("{} is not a safetensors file, or is cut short", path_.string());
  data_start_ = sizeof length + length;
  try {
    read_header();
  } catch (const Json::exception& error) {
    throw InputError("{} has a damaged header: {}", path_.string(), json_problem(error));
  } catch (const InputError& error) {
    throw InputError("{} is damaged: {}", path_.string(), error.what());
  }
}

void SafetensorsReader::read_header() {
  const uint64_t length = data_start_ - sizeof(uint64_t);
  if (length > kLongestHeader)
    throw InputError("its header has {} bytes, and the limit is {}", length, kLongestHeader);
  std::string text(length, '\0');
  file_.read(text.data(), std::ssize(text));
  check_json_shape(text, kDeepestHeader);
  auto header = nlohmann::json::parse(text);
  if (!header.is_object()) throw InputError("its header is not a JSON object");
  header.erase("__metadata__");
  if (header.size() > kMostTensors)
    throw InputError("it has {} tensors, and the limit is {}", header.size(), kMostTensors);

  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  for (const auto& [name, tensor] : header.items()) {
    const std::vector<uint64_t> shape = counts_in(tensor, "shape");
    const std::vector<uint64_t> range = counts_in(tensor, "data_offsets");
    if (range.size() != 2 || range[1] < range[0])
      throw InputError("the data_offsets of tensor '{}' are not a start and an end", name);
    const std::string dtype = tensor.at("dtype");
    check_shape(name, shape, dtype, range[1] - range[0]);
    entries_[name] = {dtype, {shape.begin(), shape.end()}, range[0], range[1]};
    ranges.emplace_back(range[0], range[1]);
  }
  const uint64_t present = fs::file_size(path_) - data_start_;
  if (const uint64_t listed = tiled_bytes(std::move(ranges)); listed != present)
    throw InputError("it has {} bytes of tensors but its header lists {}", present, listed);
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

at::ScalarType SafetensorsReader::checked_type(const std::string& name, bool int8) const {
  const std::string& dtype = entry(name).dtype;
  if (const auto type = type_named(dtype); type && (*type == at::kChar) == int8) return *type;
  throw InputError("{}: tensor '{}' has type {}; {}", path_.string(), name, dtype,
                   int8 ? "it should be I8" : "the types read are F32, F16, BF16 and F64");
}

void SafetensorsReader::read_into(const std::string& name, const at::Tensor& target) {
  const Entry& stored = entry(name);
  const at::ScalarType type = checked_type(name, target.scalar_type() == at::kChar);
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
  checked_type(name, /*int8=*/false);
  at::Tensor tensor = at::empty(entry(name).shape, at::kFloat);
  read_into(name, tensor);
  return tensor;
}

std::string write_safetensors(const fs::path& path,
                              const std::map<std::string, at::Tensor>& tensors) {
  const auto type_of = [](const at::Tensor& tensor) {
    return tensor.scalar_type() == at::kChar ? at::kChar : at::kFloat;
  };
  Json header = Json::object();
  uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const uint64_t end = offset + (tensor.numel() * at::elementSize(type_of(tensor)));
    header[name] = {{"dtype", type_of(tensor) == at::kChar ? "I8" : "F32"},
                    {"shape", tensor.sizes().vec()},
                    {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // Aligns the data for readers that map the file.
  const uint64_t length = text.size();

  BlockWriter file(path);
  file.write(&length, sizeof length);
  file.write(text.data(), text.size());
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor host = tensor.to(at::kCPU, type_of(tensor)).contiguous();
    file.write(host.data_ptr(), host.nbytes());
  }
  return file.commit();
}

}  // namespace modex
