modex_library(train
  SOURCES assessment.cpp batches.cpp benchmark.cpp blueprint.cpp ceiling.cpp compose.cpp
          composition.cpp corpus.cpp cost.cpp
          encoder_source.cpp evaluate.cpp first_weights.cpp forecast.cpp frozen_trunk.cpp
          gradients.cpp loop.cpp nlu_task.cpp optimizer.cpp portions.cpp progress.cpp resume.cpp
          router_fit.cpp sharing.cpp staged.cpp stepper.cpp update.cpp
          nli/batches.cpp nli/clusters.cpp nli/encoded_split.cpp nli/evaluate.cpp nli/kmeans.cpp
          nli/reinforcement.cpp nli/tally.cpp nli/task.cpp nli/vocabulary.cpp nli/ward.cpp
  PUBLIC modex_infer modex_data modex_report)
