#pragma once

#include <cstdint>
#include <highfive/highfive.hpp>

#include "core/error.h"

// What the store's reader and writer agree on. docs/formats.md describes it.
namespace modex::store_format {

constexpr const char* kName = "modex-store";
constexpr int kVersion = 2;
/// A store without entity rules, roles and groups keeps this one, so that earlier releases open it.
constexpr int kPlainVersion = 1;
constexpr const char* kPairsName = "modex-pairs";
constexpr int kPairsVersion = 1;

// The columns of /splits/<split>/rows. Text and slots are ranges that end where the next begin.
enum RowColumn : uint8_t { kTextEnd, kSlotsEnd, kDomain, kIntent, kRowColumns };
// The columns of /splits/<split>/slots.
enum SlotColumn : uint8_t { kSlot, kBegin, kEnd, kSlotColumns };
// The columns of /made_splits, which has a row for each domain. A store may lack it.
enum MadeColumn : uint8_t { kSeed, kMadeDev, kMadeTest, kMadeColumns };

/// Opens without locks, which NFS and Lustre may refuse. That is safe, because a store is complete
/// before it gets its name and never changes afterwards.
inline HighFive::File open(const std::string& path, HighFive::File::AccessMode mode) {
  struct NoLocks {
    static void apply(hid_t properties) { H5Pset_file_locking(properties, false, true); }
  };
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // Errors arrive as exceptions; print no traces.
  HighFive::FileAccessProps properties;
  properties.add(NoLocks{});
  return HighFive::File(path, mode, properties);
}

inline std::string format_of(const HighFive::File& file) {
  return file.hasAttribute("format") ? file.getAttribute("format").read<std::string>() : "";
}

inline void check_format(const HighFive::File& file, std::string_view name, int newest) {
  if (format_of(file) != name) throw Error("modex did not write it");
  if (const int version = file.getAttribute("version").read<int>(); version > newest) {
    throw Error("its format version is {}, and this modex reads up to {}; upgrade modex", version,
                newest);
  }
}

}  // namespace modex::store_format
