// A benchmark, not a test: the time to read random batches from each kind of store.

#include <algorithm>
#include <iostream>
#include <numeric>

#include "core/files.h"
#include "core/format.h"
#include "core/random.h"
#include "core/stopwatch.h"
#include "data/service/nli_store.h"
#include "data/service/nli_store_writer.h"
#include "data/service/nlu_store.h"
#include "data/service/nlu_store_writer.h"

namespace modex {
namespace {

constexpr int64_t kRows = 1'000'000;

// 35 bytes on average, as in SLURP.
std::string random_text(Random& random) {
  std::string text(10 + random.below(51), ' ');
  for (char& letter : text) letter = static_cast<char>('a' + random.below(26));
  return text;
}

void write_utterances(const fs::path& path) {
  write_nlu_store(path, [](const RowSink& sink) {
    Random random(1);
    for (int64_t row = 0; row < kRows; ++row) {
      const std::string domain = format_text("domain{}", random.below(18));
      sink(Split::kTrain, {random_text(random), domain, "intent", {{"slot", {0, 5}}}});
    }
  });
}

void write_pairs(const fs::path& path) {
  ImportedPairs pairs{.files = {"made up"}};
  Random random(1);
  for (size_t row = 0; row < kRows; ++row) {
    pairs.pool.push_back({{random_text(random), random_text(random)}});
    pairs.variants[NliView{}.variant].rows[Split::kTrain].push_back(row);
  }
  write_nli_store(path, pairs);
}

void time_batches(const auto& store, std::string_view name) {
  constexpr size_t kRowsPerSize = size_t{10} * 8192;
  std::vector<int64_t> order(kRows);
  std::iota(order.begin(), order.end(), 0);
  for (const size_t batch : {128, 1024, 8192}) {
    Random(batch).shuffle(order);
    std::vector<double> seconds;
    for (size_t begin = 0; begin < kRowsPerSize; begin += batch) {
      const Stopwatch clock;
      store.read(Split::kTrain, std::span(order).subspan(begin, batch));
      seconds.push_back(clock.seconds());
    }
    std::ranges::sort(seconds);
    const double median = seconds[seconds.size() / 2];
    std::cout << format_text("{:<10} {:>4} rows: {:6.1f} ms, {:5.1f} µs a row\n", name, batch,
                             1e3 * median, 1e6 * median / static_cast<double>(batch));
  }
}

}  // namespace
}  // namespace modex

int main(int argc, char** argv) try {
  using namespace modex;
  if (argc != 2) {
    std::cerr << "usage: store_speed FOLDER, in which it writes two stores of a million rows\n";
    return 2;
  }
  const fs::path folder = argv[1];
  write_utterances(folder / "utterances.h5");
  time_batches(NluStore(folder / "utterances.h5"), "utterances");
  write_pairs(folder / "pairs.h5");
  time_batches(NliStore(folder / "pairs.h5"), "pairs");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
