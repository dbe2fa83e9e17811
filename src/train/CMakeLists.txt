modex_library(train
  SOURCES progress.cpp nli/kmeans.cpp nli/tally.cpp nli/ward.cpp nli/word_dropout.cpp
    nlu/calibrate.cpp nlu/corpus.cpp nlu/nonsense.cpp
    encoder_source.cpp nlu/initialization.cpp nlu/partition.cpp nlu/slot_values.cpp
  TORCH_SOURCES loop.cpp optimizer.cpp reduction.cpp resume.cpp stepper.cpp nli/batches.cpp
    nli/clusters.cpp nli/encoded_split.cpp nli/evaluate.cpp nli/reinforcement.cpp nli/task.cpp
    nli/initialization.cpp nli/vocabulary.cpp nlu/batches.cpp nlu/cost.cpp nlu/device_batch.cpp nlu/evaluate.cpp
    nlu/first_weights.cpp nlu/frozen_trunk.cpp nlu/gradients.cpp nlu/mini_batches.cpp
    nlu/linear_probe.cpp nlu/router_fit.cpp nlu/softmax_regression.cpp nlu/task.cpp nlu/update.cpp
  PUBLIC modex_infer modex_data)
