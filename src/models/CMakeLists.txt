modex_library(models
  SOURCES encoders/families.cpp encoders/shape.cpp encoders/weight_files.cpp
    nli/all_paths.cpp nli/credit.cpp nli/decisions.cpp nli/nearest.cpp nli/spec.cpp
    nli/table.cpp nlu/allotment.cpp nlu/architecture.cpp nlu/spec.cpp
  TORCH_SOURCES encoders/embeddings.cpp encoders/layer.cpp encoders/pretrained.cpp
    encoders/trunk.cpp nli/agents.cpp nli/autoencoder.cpp nli/dispatcher.cpp nli/episode.cpp
    nli/features.cpp nli/layers.cpp nli/lstm.cpp nli/lstm_cell.cpp nli/network.cpp
    nli/projection.cpp nlu/balance.cpp nlu/choices.cpp nlu/domain_encoders.cpp
    nlu/gated_experts.cpp nlu/mixture.cpp
    nlu/model.cpp nlu/router.cpp nlu/routes.cpp
    encoders/expert_layer.cpp encoders/expert_runner.cpp nli/transformer.cpp
  PUBLIC modex_nn modex_schema modex_entities)
