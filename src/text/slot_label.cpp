#include "text/slot_label.h"

#include "core/error.h"

namespace modex {
namespace {

constexpr std::string_view kRoleMark = "[role=";
constexpr std::string_view kGroupMark = "[group=";

std::string take_marked(std::string_view& name, std::string_view mark) {
  const size_t open = name.rfind('[');
  if (open == std::string_view::npos || open == 0 || !name.ends_with(']')) return "";
  const std::string_view last = name.substr(open);
  if (!last.starts_with(mark) || last.size() == mark.size() + 1) return "";
  name.remove_suffix(last.size());
  return std::string(last.substr(mark.size(), last.size() - mark.size() - 1));
}

std::string marked(std::string_view mark, const std::string& part) {
  if (part.find_first_of("[]") != std::string::npos)
    throw InputError("a role or a group may not hold a bracket, as '{}' does", part);
  return part.empty() ? "" : std::string(mark) + part + "]";
}

}  // namespace

SlotLabel SlotLabel::parse(std::string_view name) {
  SlotLabel label;
  label.group = take_marked(name, kGroupMark);
  label.role = take_marked(name, kRoleMark);
  label.entity = name;
  return label;
}

std::string SlotLabel::name() const {
  return entity.empty() ? "" : entity + marked(kRoleMark, role) + marked(kGroupMark, group);
}

}  // namespace modex
