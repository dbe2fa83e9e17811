#include "train/nli/clusters.h"

#include "kernels/tensors.h"
#include "train/nli/batches.h"
#include "train/nli/kmeans.h"
#include "train/nli/ward.h"

namespace modex {

void fit_clusters(const NliModel& model, NliService& service, EncodedSplit& rows, uint64_t seed) {
  const RoutingNetwork& network = model.network();
  const RoutingConfig& config = model.spec().routing;
  const Random random = Random(seed).fork("clusters");
  const auto sample = service.share("the premises to cluster", [&](const NliStore& store) {
    std::vector<int64_t> chosen = shuffled_rows(rows.size(), random.fork("sample"));
    chosen.resize(std::min<int64_t>(rows.size(), config.cluster_sample));
    return rows.read(store, chosen);
  });
  const auto points = [&](size_t first, size_t end) {
    if (first == end) return Points{config.width};
    return Points{
        config.width,
        floats_on_host(network.premise_sums(std::span(sample).subspan(first, end - first)))};
  };

  Channel& channel = service.channel();
  const size_t first = part_start(sample.size(), channel.rank(), channel.size());
  const size_t end = part_start(sample.size(), channel.rank() + 1, channel.size());
  const Points centroids = config.dispatcher == DispatcherKind::kKmeans
                               ? kmeans(points(first, end), static_cast<int64_t>(first),
                                        config.clusters, random, channel)
                               : channel.from_root("the clusters", [&] {
                                   return ward_means(points(0, sample.size()), config.clusters);
                                 });
  network.centroids->value.copy_(to_tensor(centroids.values, at::kCPU).view({-1, config.width}));
}

}  // namespace modex
