#pragma once

#include <string>
#include <vector>

#include "data/pairs/synthetic.h"

// The `data` commands. Only rank 0 runs them.
namespace modex {

struct ImportArguments {
  std::vector<std::string> sources;
  std::string out;
  std::string signature_key;
  /// For rows that name no domain: a mapping file, "file" or "prefix". Empty to detect it.
  std::string domains;
  /// Of the splits that are made.
  int seed = 0;
};
void run_data_import(const ImportArguments& arguments);

void run_data_inspect(const std::string& path, bool json);
void run_data_fetch(const std::string& name);
void run_data_generate(const std::string& out, SyntheticCorpus corpus);

}  // namespace modex
