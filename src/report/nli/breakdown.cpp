#include "report/nli/breakdown.h"

#include <algorithm>
#include <functional>

#include "core/format.h"
#include "report/draw/bars.h"
#include "report/draw/matrix.h"
#include "report/draw/numbers.h"

namespace modex::reporting {

namespace {

using Group = NliEvaluation::Group;

constexpr size_t kMostGroups = 30;
constexpr size_t kMostMatrixLabels = 24;

/// If there are too many, it keeps the largest, and the last label stands for the others.
std::vector<std::string> matrix_labels(const std::map<std::string, int64_t>& sizes,
                                       std::vector<std::string> names) {
  if (names.size() <= kMostMatrixLabels) return names;
  std::ranges::stable_sort(names, std::greater(),
                           [&](const std::string& name) { return sizes.at(name); });
  names.resize(kMostMatrixLabels);
  names.back() = format_text("({} others)", sizes.size() - (kMostMatrixLabels - 1));
  return names;
}

ConfusionMatrix signature_matrix(const std::vector<NliEvaluation::Cluster>& clusters) {
  std::map<std::string, int64_t> sizes;
  std::map<std::string, int64_t> signature_sizes;
  std::vector<std::string> names;
  for (const auto& [pairs, signatures] : clusters) {
    names.push_back(pairs.name);
    sizes[pairs.name] = pairs.count;
    for (const auto& [name, count] : signatures) signature_sizes[name] += count;
  }
  ConfusionMatrix matrix{.labels = matrix_labels(sizes, names)};
  for (const auto& [name, count] : signature_sizes) matrix.columns.push_back(name);
  matrix.columns = matrix_labels(signature_sizes, matrix.columns);

  const auto place = [](const std::vector<std::string>& labels, const std::string& name) {
    return std::find(labels.begin(), labels.end() - 1, name) - labels.begin();
  };
  matrix.counts.assign(matrix.labels.size(), std::vector<int64_t>(matrix.columns.size()));
  for (const auto& [pairs, signatures] : clusters) {
    for (const auto& [name, count] : signatures)
      matrix.counts[place(matrix.labels, pairs.name)][place(matrix.columns, name)] += count;
  }
  return matrix;
}

Html cluster_sizes(std::vector<NliEvaluation::Cluster> clusters) {
  Bars chart{.title = "Pairs in each cluster", .key = {{"right", kBlue}, {"wrong", kRed}}};
  std::ranges::stable_sort(clusters, std::greater(),
                           [](const auto& one) { return one.pairs.count; });
  if (clusters.size() > kMostGroups) {
    chart.title += format_text(", of the {} largest", kMostGroups);
    clusters.resize(kMostGroups);
  }
  for (const auto& [pairs, signatures] : clusters) {
    chart.bars.push_back({pairs.name,
                          {{static_cast<double>(pairs.right), kBlue},
                           {static_cast<double>(pairs.count - pairs.right), kRed}},
                          percent(pairs.accuracy()) + "% of " + grouped(pairs.count)});
  }
  return chart.draw().html();
}

bool has_signatures(const NliEvaluation& evaluation) {
  return std::ranges::any_of(evaluation.clusters,
                             [](const auto& one) { return !one.signatures.empty(); });
}

std::string path_title(const NliEvaluation::Path& path) {
  std::string title;
  for (const int64_t module : path.modules)
    title += (title.empty() ? "" : " → ") + (module < 0 ? "skip" : std::to_string(module));
  return title.empty() ? "no module" : title;
}

}  // namespace

Html clusters_chart(const NliEvaluation& evaluation) {
  if (evaluation.clusters.empty()) return {};
  if (!has_signatures(evaluation)) return cluster_sizes(evaluation.clusters);
  return signature_matrix(evaluation.clusters)
      .draw("Pairs by cluster (row) and signature (column), shaded by their share of the cluster")
      .html();
}

Html clusters_section(const NliEvaluation& evaluation) {
  if (evaluation.clusters.empty()) return {};
  return section("Clusters",
                 clusters_chart(evaluation) +
                     (has_signatures(evaluation) ? cluster_sizes(evaluation.clusters) : Html()));
}

Html signatures_section(const NliEvaluation& evaluation) {
  std::vector<Group> signatures = evaluation.signatures;
  std::erase_if(signatures, [](const Group& one) { return one.count <= 0; });
  if (signatures.empty()) return {};
  std::ranges::stable_sort(signatures, {}, &Group::accuracy);
  Bars chart{.title = "Accuracy, %", .full_scale = 100};
  if (signatures.size() > kMostGroups) {
    chart.title += format_text(", of the {} worst", kMostGroups);
    signatures.resize(kMostGroups);
  }
  for (const Group& one : signatures) {
    chart.bars.push_back({one.name,
                          {{100 * one.accuracy(), kBlue}},
                          percent(one.accuracy()) + "% of " + grouped(one.count)});
  }
  return section("Accuracy by signature", chart.draw().html());
}

Html paths_section(const NliEvaluation& evaluation) {
  int64_t total = 0;
  for (const NliEvaluation::Path& path : evaluation.paths) total += path.count;
  if (total <= 0) return {};
  Bars chart{.title = "Share of the pairs, %", .full_scale = 100};
  if (evaluation.paths.size() > kMostGroups)
    chart.title += format_text(", of the {} most frequent paths", kMostGroups);
  for (const NliEvaluation::Path& path : evaluation.paths) {
    if (chart.bars.size() == kMostGroups) break;
    const double share = static_cast<double>(path.count) / static_cast<double>(total);
    chart.bars.push_back({path_title(path),
                          {{100 * share, kBlue}},
                          percent(share) + "%, " + counted(path.count, "pair")});
  }
  return section("Paths", paragraph("A path names the module at each depth, from the first.") +
                              chart.draw().html());
}

Html labels_section(const NliEvaluation& evaluation) {
  if (evaluation.labels.empty()) return {};
  const ConfusionMatrix matrix{.labels = evaluation.labels, .counts = evaluation.label_confusion};
  return section("Label confusion",
                 matrix.draw("Gold label (row) by predicted label (column)").html());
}

}  // namespace modex::reporting
