modex_library(infer
  SOURCES prediction.cpp nlu/breakdown.cpp nlu/comparison.cpp nlu/description.cpp nlu/samples.cpp
    nlu/entities.cpp nlu/scoring.cpp
  TORCH_SOURCES placing.cpp predictor.cpp nli/model.cpp nli/prediction.cpp nlu/grow.cpp nlu/placing.cpp
    nlu/predict.cpp nlu/saved_model.cpp nlu/served_model.cpp nlu/sharded_model.cpp
  PUBLIC modex_models modex_checkpoint)

# Apart, so that the inference library needs no protobuf.
modex_library(export COLD
  TORCH_SOURCES export/export.cpp export/hub_tokenizer.cpp export/onnx/encoder.cpp
    export/onnx/experts.cpp export/onnx/folder.cpp export/onnx/graph.cpp export/onnx/network.cpp
    export/onnx/weights.cpp
  PUBLIC modex_infer
  PRIVATE OpenSSL::Crypto PkgConfig::sentencepiece
  TORCH_PRIVATE protobuf::libprotobuf)
