#include "core/json.h"
#include "models/encoders/pretrained.h"
#include "models/encoders/weight_files.h"
#include "models/nlu/architecture.h"
#include "nn/safetensors.h"
#include "support/pretrained.h"
#include "support/small_model.h"

namespace modex::encoder_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Sequences = std::vector<std::vector<int32_t>>;

/// A model on one rank, with the weights of a Hugging Face folder.
class Loaded {
 public:
  explicit Loaded(const EncoderSource& source, Architecture architecture = Architecture::kDense)
      : model_({make_spec({.architecture = architecture}, source.shape, small_spec().domains),
                source.tokenizer},
               {.world = alone_.get()}, no_units) {
    load_pretrained(model_.registry(), source.folder);
  }

  /// The last layer's output, through the last branch.
  at::Tensor states(const Sequences& sequences) const {
    const NluModel& network = model_.network();
    const int branches = static_cast<int>(network.branches().size());
    TokenBatch::Builder builder;
    std::vector<Route> routes;
    for (const auto& ids : sequences) {
      builder.add(ids);
      routes.push_back({std::ssize(routes), branches - 1});
    }
    const TokenBatch batch = builder.build(at::kCPU);
    const RoutedBatch routed(*batch.packing, routes, branches);
    const ExchangePlan plan(model_.layout(), routed.token_counts, at::kCPU);
    return network.branch(Tape::inference(), network.trunk()(Tape::inference(), batch), routed,
                          {.plan = &plan});
  }

  void expect_states_of(const fs::path& reference) const {
    const Sequences sequences = read_json(reference / "ids.json");
    const at::Tensor expected = SafetensorsReader(reference / "states.safetensors").read("states");
    const auto difference = states(sequences).sub(expected).abs().max().item<float>();
    std::cout << "largest difference from transformers: " << difference << '\n';
    EXPECT_LE(difference, 1e-4) << "packed";
    int64_t row = 0;
    for (const auto& ids : sequences) {
      EXPECT_LE(
          states({ids}).sub(expected.narrow(0, row, std::ssize(ids))).abs().max().item<float>(),
          1e-4)
          << "alone";
      row += std::ssize(ids);
    }
  }

 private:
  std::unique_ptr<Communicator> alone_ = make_local_communicator();
  ShardedNluModel model_;
};

class EncoderFiles : public testing::Test {
 protected:
  void copy(const std::string& name) {
    fs::remove_all(folder.path());
    fs::copy(reference_folder() / "small" / name, folder.path());
    config = read_json(folder / "config.json");
  }

  Loaded load(Architecture architecture = Architecture::kDense) const {
    return Loaded(find_pretrained(folder.path()), architecture);
  }

  void rename_tensors(const std::string& from, const std::string& to) const {
    SafetensorsReader reader(folder / "model.safetensors");
    NamedTensors tensors;
    for (const std::string& name : reader.names()) {
      tensors[name.ends_with(from) ? name.substr(0, name.size() - from.size()) + to : name] =
          reader.read(name);
    }
    write_safetensors(folder / "model.safetensors", tensors);
  }

  std::string error_with(const std::string& key, const Json& value) const {
    Json changed = config;
    changed[key] = value;
    write_json(folder / "config.json", changed);
    return input_error_of([&] { load(); });
  }

  TemporaryFolder folder;
  Json config;
};

class SmallEncoder : public EncoderFiles, public testing::WithParamInterface<std::string> {
 protected:
  SmallEncoder() { copy(GetParam()); }
};
INSTANTIATE_TEST_SUITE_P(Families, SmallEncoder,
                         testing::Values("bert", "xlmr", "distilbert", "roberta", "mpnet",
                                         "modernbert"));

// One of the sequences has 512 pieces.
TEST_P(SmallEncoder, MatchesTransformersAloneAndPacked) { load().expect_states_of(folder.path()); }

TEST_P(SmallEncoder, ExpertsStartAsCopiesOfTheirLayer) {
  for (const auto architecture : {Architecture::kHybrid, Architecture::kIndividual})
    load(architecture).expect_states_of(folder.path());
}

TEST_P(SmallEncoder, KeepsItsShapeThroughAManifestAndAConfig) {
  const EncoderShape shape = read_encoder_shape(folder.path());
  EXPECT_TRUE(Json(shape).get<EncoderShape>() == shape);
  EXPECT_TRUE(shape_of_config(config_of_shape(shape)) == shape);
}

TEST_P(SmallEncoder, Refuses513Pieces) {
  EXPECT_THAT([&] { load().states({std::vector<int32_t>(513, 5)}); },
              testing::ThrowsMessage<Error>(HasSubstr("at most 512")));
}

TEST_F(EncoderFiles, ReadsTheLayerNormNamesOfEarlyFiles) {
  copy("bert");
  rename_tensors("LayerNorm.weight", "LayerNorm.gamma");
  rename_tensors("LayerNorm.bias", "LayerNorm.beta");
  load().expect_states_of(folder.path());
}

TEST_F(EncoderFiles, NamesAnUnmatchedTensor) {
  copy("xlmr");
  rename_tensors("layer.3.intermediate.dense.bias", "layer.3.renamed");
  EXPECT_THAT(input_error_of([&] { load(Architecture::kHybrid); }),
              AllOf(HasSubstr("layer.3.intermediate.dense.bias"), HasSubstr("layer.3.renamed")));
}

TEST_F(EncoderFiles, RefusesAConfigItWouldComputeWrongly) {
  copy("bert");
  EXPECT_THAT(error_with("model_type", "gpt2"),
              AllOf(HasSubstr("model.encoder"), HasSubstr("'gpt2'")));
  EXPECT_THAT(error_with("hidden_act", "relu"), HasSubstr("hidden_act"));
  EXPECT_THAT(error_with("num_attention_heads", 5), HasSubstr("sizes"));
  EXPECT_THAT(error_with("num_hidden_layers", 3), HasSubstr("unexpected tensors"));
  EXPECT_THAT(error_with("intermediate_size", 48), HasSubstr("has shape"));
  EXPECT_THAT(error_with("vocab_size", 9), HasSubstr("pieces"));
  EXPECT_THAT(error_with("hidden_size", 2.5), HasSubstr("hidden_size is 2.5"));
  EXPECT_THAT(error_with("quantization_config", {{"bits", 4}}), HasSubstr("quantization_config"));
  copy("distilbert");
  EXPECT_THAT(error_with("activation", "relu"), HasSubstr("activation"));
  copy("mpnet");
  EXPECT_THAT(error_with("relative_attention_num_buckets", 64), HasSubstr("num_buckets"));
  copy("modernbert");
  EXPECT_THAT(error_with("mlp_bias", true), HasSubstr("mlp_bias"));
  EXPECT_THAT(error_with("num_attention_heads", 8), HasSubstr("sizes"));
  EXPECT_THAT(error_with("layer_types", std::vector<std::string>(4, "sliding_attention")),
              HasSubstr("layer_types"));
  EXPECT_THAT(error_with("rope_parameters", {{"full_attention", {{"rope_type", "yarn"}}}}),
              HasSubstr("yarn"));
}

TEST_F(EncoderFiles, ReadsShards) {
  copy("sharded");
  load().expect_states_of(folder.path());
  const std::vector<std::string> shards = pretrained_weight_files(folder.path());
  ASSERT_GT(shards.size(), 1);
  fs::copy(folder / shards[0], folder / shards[1], fs::copy_options::overwrite_existing);
  EXPECT_THAT(input_error_of([&] { load(); }), HasSubstr("twice"));
  fs::remove(folder / shards[1]);
  EXPECT_THAT(input_error_of([&] { load(); }), HasSubstr(shards[1]));
  folder.write(kWeightsIndex, R"({"weight_map": {"a": "../model.safetensors"}})");
  EXPECT_THAT(input_error_of([&] { load(); }), HasSubstr("not a safetensors file beside it"));
  fs::remove(folder / kWeightsIndex);
  EXPECT_THAT(input_error_of([&] { load(); }), HasSubstr("pytorch_model.bin"));
}

TEST_F(EncoderFiles, AManifestThatNamesNoFamilyIsOfBertOrXlmR) {
  for (const char* name : {"bert", "xlmr"}) {
    const EncoderShape shape = read_encoder_shape(reference_folder() / "small" / name);
    Json saved = shape;
    saved.erase("family");
    EXPECT_TRUE(saved.get<EncoderShape>() == shape) << name;
  }
}

using PretrainedEncoder = PretrainedTest;
INSTANTIATE_TEST_SUITE_P(Hub, PretrainedEncoder, hub_encoders());

TEST_P(PretrainedEncoder, MatchesTransformers) { Loaded(source()).expect_states_of(reference()); }

}  // namespace
}  // namespace modex::encoder_test
