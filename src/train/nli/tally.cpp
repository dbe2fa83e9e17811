#include "train/nli/tally.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "text/pair.h"

namespace modex {
namespace {

struct Entry {
  NliTally::Outcome outcome;
  int64_t count = 0;
  static auto fields(auto& self) { return std::tie(self.outcome, self.count); }
};

double total_of(const auto& counts) {
  int64_t total = 0;
  for (const auto& [key, count] : counts) total += count;
  return static_cast<double>(total);
}

double top_share(const auto& counts) {
  int64_t most = 0;
  for (const auto& [key, count] : counts) most = std::max(most, count);
  return static_cast<double>(most) / total_of(counts);
}

}  // namespace

template <typename Key>
std::map<Key, int64_t> NliTally::count_by(Key Outcome::* key, bool only_right) const {
  std::map<Key, int64_t> totals;
  for (const auto& [outcome, count] : counts_)
    totals[outcome.*key] += only_right && outcome.gold != outcome.answer ? 0 : count;
  return totals;
}

void NliTally::pool(Channel& channel) {
  std::vector<Entry> own;
  own.reserve(counts_.size());
  for (const auto& [outcome, count] : counts_) own.push_back({outcome, count});
  counts_.clear();
  for (const std::vector<Entry>& entries : channel.all_gather(own, "the scores")) {
    for (const auto& [outcome, count] : entries) counts_[outcome] += count;
  }
}

Scores NliTally::scores() const {
  const double total = total_of(counts_);
  double entropy = 0;
  for (const auto& [cluster, count] : count_by(&Outcome::cluster))
    entropy += static_cast<double>(count) / total * std::log(total / static_cast<double>(count));
  return {static_cast<int64_t>(total),
          {{"accuracy", total_of(count_by(&Outcome::gold, true)) / total},
           {"dispatch_entropy", entropy},
           {"paths", static_cast<double>(count_by(&Outcome::path).size())},
           {"majority_rate", top_share(count_by(&Outcome::gold))}}};
}

std::map<std::string, int64_t> NliTally::signatures() const {
  return count_by(&Outcome::signature);
}

double NliTally::top_path_share() const { return top_share(count_by(&Outcome::path)); }

double NliTally::top_label_share() const { return top_share(count_by(&Outcome::gold)); }

Json NliTally::breakdown() const {
  std::array<std::array<int64_t, kRelationNames.size()>, kRelationNames.size()> confusion{};
  std::map<int32_t, std::map<std::string, int64_t>> signatures_of;
  for (const auto& [outcome, count] : counts_) {
    confusion.at(outcome.gold).at(outcome.answer) += count;
    if (!outcome.signature.empty()) signatures_of[outcome.cluster][outcome.signature] += count;
  }
  Json json = {{"labels", kRelationNames},
               {"label_confusion", confusion},
               {"clusters", Json::array()},
               {"signatures", Json::array()},
               {"paths", Json::array()}};
  const auto right_in_cluster = count_by(&Outcome::cluster, true);
  for (const auto& [cluster, count] : count_by(&Outcome::cluster)) {
    json["clusters"].push_back({{"cluster", cluster},
                                {"count", count},
                                {"right", right_in_cluster.at(cluster)},
                                {"signatures", signatures_of[cluster]}});
  }
  const auto right_of_signature = count_by(&Outcome::signature, true);
  for (const auto& [signature, count] : count_by(&Outcome::signature)) {
    if (signature.empty()) continue;
    json["signatures"].push_back(
        {{"signature", signature}, {"count", count}, {"right", right_of_signature.at(signature)}});
  }
  using Taken = std::pair<std::vector<int32_t>, int64_t>;
  const auto by_path = count_by(&Outcome::path);
  std::vector<Taken> paths(by_path.begin(), by_path.end());
  std::ranges::stable_sort(paths, std::greater{}, &Taken::second);
  for (const auto& [path, count] : paths)
    json["paths"].push_back({{"path", path}, {"count", count}});
  return json;
}

}  // namespace modex
