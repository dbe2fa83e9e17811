#include "text/tokenizers/subwords.h"

#include <algorithm>
#include <queue>
#include <tuple>

#include "core/error.h"
#include "text/unicode.h"

namespace modex {
namespace {

class BytePairModel {
 public:
  explicit BytePairModel(BytePairs pairs) : pairs_(std::move(pairs)) {
    const auto id_of = [&](const std::u32string& token) {
      if (const auto found = pairs_.ids.find(token); found != pairs_.ids.end())
        return found->second;
      throw InputError("a merge needs '{}', which is not in the vocabulary", encode_utf8(token));
    };
    for (size_t rank = 0; const auto& [left, right] : std::exchange(pairs_.merges, {}))
      merges_[key_of(id_of(left), id_of(right))] = {rank++, id_of(left + right)};
  }

  std::vector<Subword> operator()(std::u32string_view word) const {
    if (pairs_.whole_words) {
      if (const auto found = pairs_.ids.find(word); found != pairs_.ids.end())
        return {{found->second, 0, word.size()}};
    }
    std::vector<Subword> tokens;
    for (size_t i = 0; i < word.size(); ++i) {
      if (const auto found = pairs_.ids.find(word.substr(i, 1)); found != pairs_.ids.end()) {
        tokens.push_back({found->second, i, i + 1});
      } else if (pairs_.fuse_unknown && !tokens.empty() && tokens.back().id == pairs_.unknown) {
        tokens.back().end = i + 1;
      } else if (pairs_.unknown) {
        tokens.push_back({*pairs_.unknown, i, i + 1});
      }
    }
    merge(tokens);
    return tokens;
  }

 private:
  static constexpr int32_t kMerged = -1;
  struct Merge {
    size_t rank = 0;
    int32_t id = 0;
  };

  static int64_t key_of(int32_t left, int32_t right) { return (int64_t{left} << 32) + right; }

  // A linked list and a queue, so that a long word takes no quadratic time.
  void merge(std::vector<Subword>& tokens) const {
    const size_t count = tokens.size();
    std::vector<size_t> next(count);
    std::vector<size_t> previous(count);
    const auto merge_at = [&](size_t left) -> const Merge* {
      if (left >= count || next[left] >= count || tokens[left].id == kMerged) return nullptr;
      const auto found = merges_.find(key_of(tokens[left].id, tokens[next[left]].id));
      return found != merges_.end() ? &found->second : nullptr;
    };
    using Candidate = std::pair<size_t, size_t>;  // A rank and a place.
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
    const auto consider = [&](size_t left) {
      if (const Merge* found = merge_at(left)) queue.emplace(found->rank, left);
    };
    for (size_t i = 0; i < count; ++i) {
      next[i] = i + 1;
      previous[i] = i > 0 ? i - 1 : count;
      consider(i);
    }
    while (!queue.empty()) {
      const auto [rank, left] = queue.top();
      queue.pop();
      const Merge* found = merge_at(left);
      if (found == nullptr || found->rank != rank) continue;
      const size_t right = next[left];
      tokens[left] = {found->id, tokens[left].begin, tokens[right].end};
      tokens[right].id = kMerged;
      next[left] = next[right];
      if (next[left] < count) previous[next[left]] = left;
      consider(previous[left]);
      consider(left);
    }
    std::erase_if(tokens, [](const Subword& token) { return token.id == kMerged; });
  }

  BytePairs pairs_;
  std::unordered_map<int64_t, Merge> merges_;
};

class UnigramModel {
 public:
  UnigramModel(TokenIds ids, std::vector<double> scores, int32_t unknown)
      : ids_(std::move(ids)),
        scores_(std::move(scores)),
        unknown_(unknown),
        unknown_score_(std::ranges::min(scores_) - kUnknownPenalty) {
    for (const auto& [token, id] : ids_) longest_ = std::max(longest_, token.size());
  }

  std::vector<Subword> operator()(std::u32string_view word) const {
    // For each length of the word's start, the last token of its best cut.
    std::vector<Subword> last(word.size() + 1);
    std::vector<double> best(word.size() + 1, 0);
    const auto offer = [&](Subword token, double score) {
      score += best[token.begin];
      if (last[token.end].end != 0 && score <= best[token.end]) return;
      last[token.end] = token;
      best[token.end] = score;
    };
    for (size_t begin = 0; begin < word.size(); ++begin) {
      for (size_t end = begin + 1; end <= std::min(word.size(), begin + longest_); ++end) {
        if (const auto found = ids_.find(word.substr(begin, end - begin)); found != ids_.end()) {
          offer({found->second, begin, end}, scores_[found->second]);
        } else if (end == begin + 1) {
          offer({unknown_, begin, end}, unknown_score_);
        }
      }
    }
    std::vector<Subword> tokens;
    for (size_t end = word.size(); end > 0; end = last[end].begin) {
      if (last[end].id == unknown_ && !tokens.empty() && tokens.back().id == unknown_) {
        tokens.back().begin = last[end].begin;
      } else {
        tokens.push_back(last[end]);
      }
    }
    std::ranges::reverse(tokens);
    return tokens;
  }

 private:
  static constexpr double kUnknownPenalty = 10;

  TokenIds ids_;
  std::vector<double> scores_;
  int32_t unknown_;
  double unknown_score_;
  size_t longest_ = 1;
};

}  // namespace

SubwordModel wordpiece_model(TokenIds ids, int32_t unknown, std::u32string prefix,
                             size_t longest_word) {
  return [=, ids = std::move(ids), prefix = std::move(prefix)](std::u32string_view word) {
    std::vector<Subword> tokens;
    std::u32string part;
    size_t begin = 0;
    for (size_t end = word.size(); end > begin && word.size() <= longest_word;) {
      part.assign(begin > 0 ? prefix : U"").append(word.substr(begin, end - begin));
      const auto found = ids.find(part);
      if (found == ids.end()) {
        --end;
        continue;
      }
      tokens.push_back({found->second, begin, end});
      begin = std::exchange(end, word.size());
    }
    if (begin < word.size()) tokens = {{unknown, 0, word.size()}};
    return tokens;
  };
}

SubwordModel byte_pair_model(BytePairs pairs) { return BytePairModel(std::move(pairs)); }

SubwordModel unigram_model(TokenIds ids, std::vector<double> scores, int32_t unknown) {
  return UnigramModel(std::move(ids), std::move(scores), unknown);
}

}  // namespace modex
