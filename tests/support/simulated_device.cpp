#include "support/simulated_device.h"

#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/library.h>

#include <cstring>
#include <limits>
#include <set>

#include "kernels/launch.h"

namespace modex {
namespace {

constexpr auto kType = c10::DeviceType::PrivateUse1;
constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

int64_t host_waits = 0;
int64_t grouped_products = 0;
int64_t operations = 0;
/// Set while an operation's tensors are copied to the CPU and back, which a GPU would not do.
bool computing = false;

class Memory final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* data = c10::alloc_cpu(bytes);
    if (bytes > 0) std::memset(data, 0xff, bytes);
    return {data, data, &c10::free_cpu, kType};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

Memory& memory() {
  static Memory instance;
  return instance;
}

at::Tensor empty(at::IntArrayRef shape, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(shape, &memory(), kKeys, type.value_or(at::kFloat), format);
}

at::Tensor empty_strided(at::IntArrayRef shape, at::IntArrayRef strides,
                         std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                         std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(shape, strides, &memory(), kKeys,
                                           type.value_or(at::kFloat));
}

at::Tensor on_host(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool non_blocking) {
  const bool crosses = from.is_cpu() != to.is_cpu();
  if (!computing && crosses && !non_blocking) ++host_waits;
  if (!computing && !crosses) ++operations;
  if (to.numel() > 0) on_host(to).copy_(on_host(from));
  return to;
}

at::Tensor copy_and_resize(const at::Tensor& from, const at::Tensor& to) {
  if (to.sizes() != from.sizes()) {
    const at::Tensor fresh = to.new_empty(from.sizes());
    to.unsafeGetTensorImpl()->set_storage_keep_dtype(fresh.storage());
    to.unsafeGetTensorImpl()->set_sizes_and_strides(fresh.sizes(), fresh.strides(), 0);
  }
  return copy_from(from, to, true);
}

void refuse_host_tensors(const c10::OperatorHandle& operation, const c10::IValue& argument) {
  if (argument.isTensorList()) {
    for (const at::Tensor& tensor : argument.toTensorVector())
      refuse_host_tensors(operation, tensor);
  }
  if (!argument.isTensor() || !argument.toTensor().defined()) return;
  TORCH_CHECK(!argument.toTensor().is_cpu() || argument.toTensor().dim() == 0,
              operation.schema().name(), " was given tensors on two devices");
}

/// A view is no work for the device.
bool is_launch(const c10::OperatorHandle& operation) {
  const std::vector<c10::Argument>& results = operation.schema().returns();
  return results.empty() || results[0].alias_info() == nullptr ||
         results[0].alias_info()->isWrite();
}

void compute(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  static const std::set<std::string> kAnswerOnHost = {"aten::_local_scalar_dense", "aten::equal",
                                                      "aten::nonzero", "aten::masked_select"};
  host_waits += kAnswerOnHost.contains(operation.schema().name()) ? 1 : 0;
  for (const c10::IValue& argument :
       torch::jit::last(*stack, operation.schema().arguments().size()))
    refuse_host_tensors(operation, argument);
  operations += is_launch(operation) ? 1 : 0;
  computing = true;
  at::native::cpu_fallback(operation, stack);
  computing = false;
}

// As some versions on a GPU do, it leaves the block of an empty group unwritten.
void grouped_product(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  ++grouped_products;
  const at::Tensor ends =
      on_host(torch::jit::last(*stack, operation.schema().arguments().size())[2].toTensor())
          .clone();
  compute(operation, stack);
  const at::Tensor product = on_host(stack->back().toTensor());
  for (int64_t group = 0; product.dim() == 3 && group < ends.numel(); ++group) {
    if (ends[group].item<int>() == (group > 0 ? ends[group - 1].item<int>() : 0))
      product[group].fill_(std::numeric_limits<float>::quiet_NaN());
  }
}

class Hooks final : public at::PrivateUse1HooksInterface {
 public:
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
};

/// An event holds the launches before it. With none after it, waiting for it empties the queue.
class Guard final : public c10::impl::NoOpDeviceGuardImpl<kType> {
 public:
  void record(void** event, const c10::Stream& /*stream*/, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {
    *event = new int64_t(simulated_launches());
  }
  bool queryEvent(void* event) const override {
    int64_t& before = *static_cast<int64_t*>(event);
    host_waits += std::exchange(before, -1) == simulated_launches() ? 1 : 0;
    return true;
  }
  void destroyEvent(void* event, c10::DeviceIndex /*index*/) const noexcept override {
    delete static_cast<int64_t*>(event);
  }
};

class Backend {
 public:
  Backend() {
    using torch::CppFunction;
    c10::SetAllocator(kType, &memory());
    at::RegisterPrivateUse1HooksInterface(&hooks_);
    operations_.impl("empty.memory_format", empty);
    operations_.impl("empty_strided", empty_strided);
    operations_.impl("_copy_from", copy_from);
    operations_.impl("_copy_from_and_resize", copy_and_resize);
    operations_.impl("as_strided", at::native::as_strided_tensorimpl);
    operations_.impl("view", at::native::view);
    operations_.impl("_reshape_alias", at::native::_reshape_alias);
    // A GPU has a kernel of its own for this, so libtorch's generic version must not run.
    operations_.impl("_grouped_mm", CppFunction::makeFromBoxedFunction<grouped_product>());
    others_.fallback(CppFunction::makeFromBoxedFunction<compute>());
  }

 private:
  Hooks hooks_;
  Guard guard_;
  c10::impl::DeviceGuardImplRegistrar registered_guard_{kType, &guard_};
  torch::Library operations_{torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__,
                             __LINE__};
  torch::Library others_{torch::Library::IMPL, "_", c10::DispatchKey::PrivateUse1, __FILE__,
                         __LINE__};
};

}  // namespace

c10::Device simulated_device() {
  static const Backend kBackend;
  return kType;
}

int64_t simulated_host_waits() { return host_waits; }

int64_t simulated_launches() { return operations + kernels::launches(); }

int64_t simulated_grouped_products() { return grouped_products; }

}  // namespace modex
