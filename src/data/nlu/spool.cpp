#include "data/nlu/spool.h"

#include "core/error.h"

namespace modex {

RowSpool::RowSpool(const fs::path& beside)
    : file_(beside), stream_(file_.path(), std::ios::in | std::ios::out | std::ios::binary) {}

void RowSpool::put(size_t number) {
  const auto value = static_cast<int32_t>(number);
  stream_.write(reinterpret_cast<const char*>(&value), sizeof value);
}

int32_t RowSpool::get() {
  int32_t value = 0;
  stream_.read(reinterpret_cast<char*>(&value), sizeof value);
  check();
  return value;
}

void RowSpool::check() const {
  if (!stream_) throw Error("cannot write {}: {}", file_.path().string(), system_error_text());
}

void RowSpool::append(const Utterance& row) {
  put(row.text.size());
  stream_.write(row.text.data(), std::ssize(row.text));
  put(row.slots.size());
  for (const auto& [name, range] : row.slots) {
    put(slot_names_.number(name));
    put(range.begin);
    put(range.end);
  }
  check();
}

void RowSpool::rewind() {
  stream_.flush().seekp(0);
  check();
}

void RowSpool::read(Utterance& row) {
  row.text.resize(get());
  stream_.read(row.text.data(), std::ssize(row.text));
  row.slots.resize(get());
  for (Slot& slot : row.slots) slot = {slot_names_.names.at(get()), {get(), get()}};
}

}  // namespace modex
