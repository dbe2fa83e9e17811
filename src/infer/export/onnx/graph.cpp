#include "infer/export/onnx/graph.h"

#include <ATen/ops/scalar_tensor.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>

#include "core/error.h"
#include "kernels/tensors.h"

namespace modex::onnx {
namespace {

/// A message of onnx.proto.
class Message {
 public:
  Message& add(int field, int64_t number) {
    fields_.AddVarint(field, number);
    return *this;
  }
  Message& add(int field, const std::string& bytes) {
    fields_.AddLengthDelimited(field, bytes);
    return *this;
  }
  Message& add(int field, const Message& message) { return add(field, message.bytes()); }
  Message& add_float(int field, float number) {
    fields_.AddFixed32(field, std::bit_cast<uint32_t>(number));
    return *this;
  }

  std::string bytes() const {
    std::string bytes;
    if (!fields_.SerializeToString(&bytes)) throw Error("cannot encode the ONNX graph");
    return bytes;
  }

 private:
  google::protobuf::UnknownFieldSet fields_;
};

// The fields of GraphProto.
constexpr int kGraphNode = 1;
constexpr int kGraphName = 2;
constexpr int kGraphInitializer = 5;
constexpr int kGraphInput = 11;
constexpr int kGraphOutput = 12;

std::string attribute_proto(const std::string& name, const Attributes::mapped_type& value) {
  enum : uint8_t { kName = 1, kF = 2, kI = 3, kInts = 8, kType = 20 };
  enum : uint8_t { kOfFloat = 1, kOfInt = 2, kOfInts = 7 };
  Message message;
  message.add(kName, name);
  if (const auto* one = std::get_if<int64_t>(&value))
    return message.add(kI, *one).add(kType, kOfInt).bytes();
  if (const auto* one = std::get_if<float>(&value))
    return message.add_float(kF, *one).add(kType, kOfFloat).bytes();
  for (const int64_t one : std::get<Integers>(value)) message.add(kInts, one);
  return message.add(kType, kOfInts).bytes();
}

std::string value_info_proto(const std::string& name, Type type,
                             const std::vector<std::string>& axes) {
  enum : uint8_t {
    kName = 1,
    kType = 2,
    kTensorType = 1,
    kElementType = 1,
    kShape = 2,
    kDim = 1,
    kDimParam = 2
  };
  Message shape;
  for (const std::string& axis : axes) shape.add(kDim, Message().add(kDimParam, axis));
  Message tensor;
  tensor.add(kElementType, static_cast<int64_t>(type)).add(kShape, shape);
  return Message().add(kName, name).add(kType, Message().add(kTensorType, tensor)).bytes();
}

Type type_of(const at::Tensor& tensor) {
  if (tensor.scalar_type() == at::kFloat) return Type::kFloat;
  if (tensor.scalar_type() == at::kLong) return Type::kInt64;
  if (tensor.scalar_type() == at::kBool) return Type::kBool;
  throw Error("an ONNX constant cannot be of type {}", c10::toString(tensor.scalar_type()));
}

}  // namespace

Graph::Graph(const fs::path& file)
    : file_(file), data_file_(file.string() + ".data"), data_(data_file_) {}

Value Graph::fresh(const std::string& kind) {
  return {this, format_text("{}_{}", kind, values_++)};
}

Value Graph::input(const std::string& name, Type type, const std::vector<std::string>& axes) {
  bytes_ += Message().add(kGraphInput, value_info_proto(name, type, axes)).bytes();
  return {this, name};
}

void Graph::output(const std::string& name, const Value& value, Type type,
                   const std::vector<std::string>& axes) {
  enum : uint8_t { kInput = 1, kOutput = 2, kOpType = 4 };
  bytes_ += Message()
                .add(kGraphNode,
                     Message().add(kInput, value.name).add(kOutput, name).add(kOpType, "Identity"))
                .add(kGraphOutput, value_info_proto(name, type, axes))
                .bytes();
}

Value Graph::constant(const at::Tensor& tensor) {
  enum : uint8_t {
    kDims = 1,
    kDataType = 2,
    kName = 8,
    kRawData = 9,
    kExternalData = 13,
    kLocation = 14
  };
  enum : uint8_t { kKey = 1, kValue = 2, kExternal = 1 };
  const at::Tensor whole = tensor.contiguous();
  const std::string_view data(static_cast<const char*>(whole.const_data_ptr()), whole.nbytes());
  Value value = fresh("constant");
  Message message;
  for (const int64_t size : whole.sizes()) message.add(kDims, size);
  message.add(kDataType, static_cast<int64_t>(type_of(whole))).add(kName, value.name);
  if (data.size() < StagedFile::kPage) {
    message.add(kRawData, std::string(data));
  } else {
    for (const auto& [key, text] : {std::pair{"location", data_file_.filename().string()},
                                    {"offset", std::to_string(data_size_)},
                                    {"length", std::to_string(data.size())}}) {
      message.add(kExternalData, Message().add(kKey, key).add(kValue, text));
    }
    message.add(kLocation, kExternal);
    // Each starts on a page, so that a runtime can map it.
    const std::string padding(-data.size() % StagedFile::kPage, '\0');
    data_.write(data);
    data_.write(padding);
    data_size_ += data.size() + padding.size();
  }
  unused_[value.name] = Message().add(kGraphInitializer, message).bytes();
  return value;
}

Value Graph::number(double x) { return constant(at::scalar_tensor(x, at::kFloat)); }
Value Graph::integer(int64_t x) { return constant(at::scalar_tensor(x, at::kLong)); }
Value Graph::integers(const Integers& list) { return constant(to_tensor(list, at::kCPU)); }

std::vector<Value> Graph::node(const std::string& type, const std::vector<Value>& inputs,
                               const Attributes& attributes, int outputs) {
  enum : uint8_t { kInput = 1, kOutput = 2, kOpType = 4, kAttribute = 5 };
  Message message;
  for (const Value& input : inputs) {
    message.add(kInput, input.name);
    if (const auto first_use = unused_.extract(input.name)) bytes_ += first_use.mapped();
  }
  std::vector<Value> results;
  for (int i = 0; i < outputs; ++i) message.add(kOutput, results.emplace_back(fresh(type)).name);
  message.add(kOpType, type);
  for (const auto& [name, value] : attributes)
    message.add(kAttribute, attribute_proto(name, value));
  bytes_ += Message().add(kGraphNode, message).bytes();
  return results;
}

void Graph::finish() {
  enum : uint8_t { kIrVersion = 1, kProducer = 2, kGraph = 7, kOpsetImport = 8, kOpsetVersion = 2 };
  constexpr int64_t kIr = 8;
  constexpr int64_t kOpset = 17;
  data_.commit();
  write_file(file_, Message()
                        .add(kIrVersion, kIr)
                        .add(kProducer, "modex")
                        .add(kGraph, bytes_ + Message().add(kGraphName, "modex").bytes())
                        .add(kOpsetImport, Message().add(kOpsetVersion, kOpset))
                        .bytes());
}

Value op(const std::string& type, const std::vector<Value>& inputs, const Attributes& attributes) {
  return inputs.at(0).graph->node(type, inputs, attributes, 1).front();
}

Value cast(const Value& x, Type type) {
  return op("Cast", {x}, {{"to", static_cast<int64_t>(type)}});
}

Value reshape(const Value& x, const Integers& shape) {
  return op("Reshape", {x, x.graph->integers(shape)});
}

Value unsqueeze(const Value& x, int64_t axis) {
  return op("Unsqueeze", {x, x.graph->integers({axis})});
}

Value transpose(const Value& x, const Integers& order) {
  return op("Transpose", {x}, {{"perm", order}});
}

Value select(const Value& x, int64_t axis, int64_t index) {
  return op("Gather", {x, x.graph->integer(index)}, {{"axis", axis}});
}

Value slice(const Value& x, int64_t axis, int64_t begin, int64_t end) {
  Graph& graph = *x.graph;
  return op("Slice", {x, graph.integers({begin}), graph.integers({end}), graph.integers({axis})});
}

Value sum(const Value& x, int64_t axis) { return op("ReduceSum", {x, x.graph->integers({axis})}); }

Value pick(const Value& x, const Value& indices) {
  return op("GatherElements", {x, indices}, {{"axis", -1}});
}

}  // namespace modex::onnx
