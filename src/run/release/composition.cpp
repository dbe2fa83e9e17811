#include "run/release/composition.h"

#include <algorithm>

#include "checkpoint/manifest.h"
#include "core/files.h"
#include "core/format.h"

namespace modex {
namespace {

void check_has_domain(const SavedModel& model, const std::string& domain, std::string_view flag) {
  if (model.spec().find_domain(domain)) return;
  throw InputError("{} names '{}', but the domains of {} are: {}", flag, domain,
                   model.folder.string(), listing(names_of(model.spec().domains), 40));
}

/// Why experts of `other` would not work on `base`, or nothing.
std::string misfit(const SavedModel& base, const SavedModel& other) {
  const NluSpec& ours = base.spec();
  const NluSpec& theirs = other.spec();
  if (ours.architecture != theirs.architecture)
    return format_text("it is {}, not {}", theirs.architecture, ours.architecture);
  if (ours.router != theirs.router)
    return format_text("its router is {}, not {}", theirs.router, ours.router);
  if (ours.out_of_domain_label != theirs.out_of_domain_label)
    return "only one of them has the out-of-domain label";
  if (ours.expert_rank != theirs.expert_rank)
    return format_text("its experts' rank is {}, not {}", theirs.expert_rank, ours.expert_rank);
  if (ours.encoder != theirs.encoder || ours.shared_layers != theirs.shared_layers)
    return "its shared layers have other sizes";
  if (TokenizerSpec::fields(base.description.tokenizer) !=
      TokenizerSpec::fields(other.description.tokenizer))
    return "its vocabulary differs, and so do its shared layers";
  const SavedModel::Files different = base.differences(other, base.shared);
  return different.empty() ? "" : "its shared layers differ: " + listing(different, 3);
}

}  // namespace

Composition::Composition(const fs::path& base_folder,
                         const std::map<std::string, std::string>& takes,
                         const std::vector<std::string>& drops) {
  check_not_int8(base_folder);
  models_.push_back(std::make_unique<SavedModel>(base_folder));
  if (!base().spec().heads_per_domain) {
    throw InputError("{} is dense, so its domains have no weights of their own to compose",
                     base_folder.string());
  }
  for (const Domain& domain : base().spec().domains) sources_[domain.name] = &base();
  for (const auto& [domain, folder] : takes) {
    const SavedModel& source = open(folder);
    check_has_domain(source, domain, "--take");
    sources_[domain] = &source;
  }
  for (const std::string& domain : drops) {
    if (takes.contains(domain)) throw InputError("--take and --drop both name '{}'", domain);
    check_has_domain(base(), domain, "--drop");
    sources_.erase(domain);
  }
  if (sources_.empty()) throw InputError("--drop leaves no domain");
  describe();
}

const SavedModel& Composition::open(const fs::path& folder) {
  for (const auto& model : models_) {
    if (fs::exists(folder) && fs::equivalent(model->folder, folder)) return *model;
  }
  check_not_int8(folder);
  const SavedModel& model = *models_.emplace_back(std::make_unique<SavedModel>(folder));
  if (const std::string reason = misfit(base(), model); !reason.empty()) {
    throw InputError(
        "{} does not fit {}: {}. Both must come from one trained model, by `update`, `grow` or "
        "`compose`",
        folder.string(), base().folder.string(), reason);
  }
  return model;
}

void Composition::describe() {
  description_ = base().description;
  NluSpec& spec = description_.spec;
  spec.domains.clear();
  spec.gates.clear();
  for (const auto& [name, source] : sources_) {
    const NluSpec& theirs = source->spec();
    spec.domains.push_back(*std::ranges::find(theirs.domains, name, &Domain::name));
    const auto gate = std::ranges::find(theirs.gates, name, &Gate::domain);
    if (gate == theirs.gates.end()) continue;
    if (!spec.gates.empty() && spec.top_k != theirs.top_k) {
      throw InputError("the gate of '{}' takes the top {} experts, but that of '{}' the top {}",
                       name, theirs.top_k, spec.gates.front().domain, spec.top_k);
    }
    spec.top_k = theirs.top_k;
    spec.gates.push_back(*gate);
  }
  for (const Domain& domain : base().spec().domains) {
    if (!sources_.contains(domain.name))
      description_.settings.erase("model.experts_per_domain." + domain.name);
  }
}

const SavedModel* Composition::with_current_router() const {
  const SavedModel* best = nullptr;
  for (const auto& model : models_) {
    const std::vector<Domain>& known = model->spec().domains;
    const bool current = std::ranges::all_of(description_.spec.domains, [&](const Domain& domain) {
      return std::ranges::count(known, domain) > 0;
    });
    // The closest, so that undoing an update gives the earlier router back.
    if (current && (best == nullptr || known.size() < best->spec().domains.size()))
      best = model.get();
  }
  return best;
}

}  // namespace modex
