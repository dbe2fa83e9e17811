#include <ATen/Context.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAStream.h>
#include <nccl.h>

#include "core/format.h"
#include "parallel/nccl/communicator.h"
#include "parallel/nccl/gpu.h"

namespace modex {
namespace {

class CudaMark final : public SideStream::Mark {
 public:
  explicit CudaMark(const c10::cuda::CUDAStream& stream) : gpu_(stream.device_index()) {
    C10_CUDA_CHECK(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    C10_CUDA_CHECK(cudaEventRecord(event_, stream));
  }
  CudaMark(const CudaMark&) = delete;
  CudaMark& operator=(const CudaMark&) = delete;
  ~CudaMark() override { cudaEventDestroy(event_); }

  bool reached() override {
    const cudaError_t state = cudaEventQuery(event_);
    if (state == cudaErrorNotReady) {
      cudaGetLastError();  // Clears it, or the next launch's check would report it.
      return false;
    }
    C10_CUDA_CHECK(state);
    return true;
  }

  void hold_compute() override { hold(c10::cuda::getCurrentCUDAStream(gpu_)); }
  void hold(cudaStream_t stream) const { C10_CUDA_CHECK(cudaStreamWaitEvent(stream, event_, 0)); }

 private:
  c10::DeviceIndex gpu_;
  cudaEvent_t event_ = nullptr;
};

class CudaSideStream final : public SideStream {
 public:
  // With priority, so that a collective does not queue behind large products while peers wait.
  explicit CudaSideStream(c10::DeviceIndex gpu)
      : stream_(c10::cuda::getStreamFromPool(/*isHighPriority=*/true, gpu)) {}

  std::unique_ptr<SideStream> sibling() override {
    return std::make_unique<CudaSideStream>(stream_.device_index());
  }
  void* handle() override { return stream_.stream(); }
  void follow_compute() override {
    CudaMark(c10::cuda::getCurrentCUDAStream(stream_.device_index())).hold(stream_);
  }
  std::shared_ptr<Mark> mark() override { return std::make_shared<CudaMark>(stream_); }

 private:
  c10::cuda::CUDAStream stream_;
};

}  // namespace

std::string gpu_support() {
  int nccl = 0;
  ncclGetVersion(&nccl);
  return format_text("CUDA {}.{}, NCCL {}.{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
                     nccl / 10000, nccl % 10000 / 100, nccl % 100);
}

VisibleGpus visible_gpus() {
  int count = 0;
  const cudaError_t state = cudaGetDeviceCount(&count);
  if (state == cudaSuccess && count > 0) return {.count = count};
  cudaGetLastError();
  return {.problem = format_text("CUDA sees no GPU ({})", cudaGetErrorString(state))};
}

Gpu use_gpu(c10::Device device) {
  constexpr int kFirstWithBf16 = 8;
  c10::cuda::set_device(device.index(), /*force=*/true);
  at::globalContext().lazyInitDevice(c10::kCUDA);
  // A call into libtorch_cuda, so no linker can drop that library, whose kernels register
  // themselves.
  const cudaDeviceProp& card = *at::cuda::getDeviceProperties(device.index());
  std::string uuid;
  for (const char byte : card.uuid.bytes) uuid += format_text("{:02x}", static_cast<uint8_t>(byte));
  return {card.name, uuid, static_cast<int64_t>(card.totalGlobalMem), card.major >= kFirstWithBf16};
}

std::unique_ptr<Communicator> connect_gpus(Communicator& host, c10::Device device) {
  return make_nccl_communicator(host, std::make_unique<CudaSideStream>(device.index()));
}

void wait_for_gpu(c10::Device device) {
  c10::cuda::getCurrentCUDAStream(device.index()).synchronize();
}

int64_t peak_gpu_bytes(c10::Device device) {
  const auto stats = c10::cuda::CUDACachingAllocator::getDeviceStats(device.index());
  c10::cuda::CUDACachingAllocator::resetPeakStats(device.index());
  return stats.allocated_bytes[0].peak;  // Of both pools together.
}

}  // namespace modex
