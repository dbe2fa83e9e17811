#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/files.h"

// Writing an ONNX graph. libonnx needs another protobuf than libtorch for CUDA does, so this writes
// the few messages that a graph has by their field numbers.
namespace modex::onnx {

class Graph;

/// A tensor of the graph.
struct Value {
  Graph* graph = nullptr;
  std::string name;
};

using Integers = std::vector<int64_t>;
using Attributes = std::map<std::string, std::variant<int64_t, float, Integers>>;
/// The numbers of TensorProto.DataType.
enum class Type : uint8_t { kFloat = 1, kInt64 = 7, kBool = 9 };

class Graph {
 public:
  /// Large constants go to a file beside `file`, since a protobuf message ends at 2 GiB.
  explicit Graph(const std::filesystem::path& file);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() = default;

  /// `axes` are the names of its dimensions.
  Value input(const std::string& name, Type type, const std::vector<std::string>& axes);
  void output(const std::string& name, const Value& value, Type type,
              const std::vector<std::string>& axes);
  /// Of fp32, int64 or bool.
  Value constant(const at::Tensor& tensor);
  Value number(double x);
  Value integer(int64_t x);
  Value integers(const Integers& list);
  std::vector<Value> node(const std::string& type, const std::vector<Value>& inputs,
                          const Attributes& attributes, int outputs);

  /// Writes the graph's file.
  void finish();

 private:
  Value fresh(const std::string& kind);

  std::filesystem::path file_;
  std::filesystem::path data_file_;
  StagedFile data_;
  size_t data_size_ = 0;
  /// The GraphProto so far. Messages that follow each other merge.
  std::string bytes_;
  /// The constants that no node has taken yet, which a runtime would warn of.
  std::map<std::string, std::string> unused_;
  int64_t values_ = 0;
};

/// An operator of opset 17 that has one output.
Value op(const std::string& type, const std::vector<Value>& inputs,
         const Attributes& attributes = {});

inline Value operator+(const Value& a, const Value& b) { return op("Add", {a, b}); }
inline Value operator-(const Value& a, const Value& b) { return op("Sub", {a, b}); }
inline Value operator*(const Value& a, const Value& b) { return op("Mul", {a, b}); }
inline Value operator/(const Value& a, const Value& b) { return op("Div", {a, b}); }
inline Value operator+(const Value& a, double b) { return a + a.graph->number(b); }
inline Value operator*(const Value& a, double b) { return a * a.graph->number(b); }
inline Value operator-(double a, const Value& b) { return b.graph->number(a) - b; }
inline Value at_least(const Value& x, double least) {
  return op("Max", {x, x.graph->number(least)});
}

Value cast(const Value& x, Type type);
/// A size of 0 keeps that dimension's, and -1 takes what is left.
Value reshape(const Value& x, const Integers& shape);
Value unsqueeze(const Value& x, int64_t axis);
Value transpose(const Value& x, const Integers& order);
/// One place of an axis, which goes away.
Value select(const Value& x, int64_t axis, int64_t index);
Value slice(const Value& x, int64_t axis, int64_t begin, int64_t end);
/// Keeps the axis, with one place.
Value sum(const Value& x, int64_t axis);
/// Of each row of x, the columns that its row of `indices` names.
Value pick(const Value& x, const Value& indices);

/// Added to a logit, it gives the probability 0, and no sum of a few is infinite.
constexpr float kNever = -1e30F;

}  // namespace modex::onnx
