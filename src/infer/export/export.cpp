#include "infer/export/export.h"

#include <ATen/ops/cat.h>

#include "checkpoint/model_files.h"
#include "checkpoint/new_folder.h"
#include "core/format.h"
#include "infer/export/hub_tokenizer.h"
#include "infer/nlu/saved_model.h"
#include "kernels/int8.h"
#include "models/encoders/families.h"
#include "models/encoders/pretrained.h"
#include "models/nlu/model.h"
#include "nn/safetensors.h"
#include "text/entity_json.h"

namespace modex {
namespace {

using Tensors = std::map<std::string, at::Tensor>;

Branch branch_of(const SavedModel& model, const std::string& domain) {
  const NluSpec& spec = model.spec();
  const std::optional<int> index = spec.find_domain(domain);
  if (!index) {
    throw InputError("--domain is '{}', but the domains are: {}", domain,
                     listing(names_of(spec.domains), 40));
  }
  Branch branch = spec.branches()[spec.heads_per_domain ? *index : 0];
  if (branch.has_gate()) {
    throw InputError(
        "'{}' has {} experts, and a gate chooses among them for each token, which no encoder of "
        "transformers does; export the whole model, without --domain",
        domain, branch.experts());
  }
  return branch;
}

Tensors read_path(const SavedModel& model, const Branch& branch) {
  Tensors tensors;
  for (const SavedModel::Files* files : {&model.shared, &model.own.at(branch.name)}) {
    for (const std::string& file : *files) {
      verify_file(model.manifest.files, model.folder, file);
      SafetensorsReader reader(model.folder / file);
      for (const std::string& name : reader.names()) tensors[name] = reader.read(name);
    }
  }
  return tensors;
}

// An adapter is one more layer, whose attention adds nothing. That layer's first norm must change
// nothing either, so it takes over the scales of the norm before it.
void add_adapter_layer(EncoderShape& shape, Tensors& path) {
  if (describe(shape.family).pre_norm) {
    throw InputError(
        "a {} encoder of transformers cannot hold an adapter; export the whole model, or train "
        "with model.architecture=lowrank",
        shape.family);
  }
  const std::string last = format_text("layer.{}.", shape.layers - 1);
  const std::string added = format_text("layer.{}.", shape.layers++);
  for (const char* kind : {"weight", "bias"}) {
    const auto name = [&](const std::string& layer, const char* part) {
      return format_text("{}{}.{}", layer, part, kind);
    };
    for (const char* map : {"qkv", "attention_output", "up", "down"})
      path[name(added, map)] = path.at(name(last, map)).clone().zero_();
    path[name(added, "attention_norm")] = path.at(name(last, "output_norm")).clone();
    path[name(added, "output_norm")] = path.extract(name(added, "delta.norm")).mapped();
  }
  path.at(last + "output_norm.weight").fill_(1);
  path.at(last + "output_norm.bias").zero_();
}

// A delta is more inner units of its layer's network. All layers must be equally wide, so those
// without one get units that add nothing.
EncoderShape merge_deltas(const NluSpec& spec, Tensors& path) {
  EncoderShape shape = spec.encoder;
  if (spec.has_adapters()) add_adapter_layer(shape, path);
  for (int64_t layer = 0; spec.expert_rank > 0 && layer < shape.layers; ++layer) {
    const auto whole = [&](const char* name) -> at::Tensor& {
      return path.at(format_text("layer.{}.{}", layer, name));
    };
    const auto delta = [&](const char* name, at::IntArrayRef sizes) {
      const auto found = path.extract(format_text("layer.{}.delta.{}", layer, name));
      return found ? found.mapped() : whole(name).new_zeros(sizes);
    };
    const auto widen = [&](const char* name, at::IntArrayRef sizes, int64_t dimension) {
      whole(name) = at::cat({whole(name), delta(name, sizes)}, dimension);
    };
    // Each half of a gated map is widened by itself.
    const int64_t halves = shape.up_width(1);
    const auto in_halves = [&](const at::Tensor& map) {
      return map.view({halves, -1, shape.width});
    };
    const at::Tensor ups = delta("up.weight", {halves * spec.expert_rank, shape.width});
    whole("up.weight") = at::cat({in_halves(whole("up.weight")), in_halves(ups)}, 1).flatten(0, 1);
    widen("down.weight", {shape.width, spec.expert_rank}, 1);
    if (!describe(shape.family).biases) continue;
    widen("up.bias", {spec.expert_rank}, 0);
    whole("down.bias").add_(delta("down.bias", {shape.width}));
  }
  shape.inner_width += spec.expert_rank;
  return shape;
}

Json labels_of(const NluSpec& spec, const Branch& branch, const std::string& domain) {
  Json labels = {{"domain", domain}, {"out_of_domain_label", spec.out_of_domain_label}};
  for (const IntentLabel& intent : branch.intents) {
    labels["intents"].push_back(intent.name);
    labels["intent_domains"].push_back(intent.domain);
  }
  labels.update(entity_fields(spec.domains[spec.find_domain(domain).value_or(0)]));
  labels["tags"].push_back("O");
  for (const std::string& slot : branch.slots) {
    for (const char* place : {"B-", "I-"}) labels["tags"].push_back(place + slot);
  }
  return labels;
}

// As a token classifier, so that transformers runs the slot head by itself.
Json config_of(const EncoderShape& shape, const Json& tags) {
  const FamilyDescription& family = describe(shape.family);
  Json config = config_of_shape(shape);
  config["architectures"] = Json::array({family.class_name + "ForTokenClassification"});
  // The layout's. Without it, transformers suspects any large vocabulary of an old fault.
  config["transformers_version"] = "5.9.0";
  if (family.deep_head) config["classifier_activation"] = "linear";
  for (size_t id = 0; id < tags.size(); ++id) {
    config["id2label"][std::to_string(id)] = tags[id];
    config["label2id"][tags[id].get<std::string>()] = id;
  }
  return config;
}

// Our slot head has no such layers, so they must change nothing: the dense one undoes the final
// norm's scales, and the norm, whose input is then standard already, applies them again.
Tensors neutral_head(const at::Tensor& scales) {
  const at::Tensor inverses = scales.reciprocal();
  if (!inverses.isfinite().all().item<bool>())
    throw InputError("the final norm has a weight of 0, which transformers' head cannot pass on");
  return {{"head.dense.weight", inverses.diag()}, {"head.norm.weight", scales}};
}

void write_weights(const EncoderShape& shape, const Tensors& path, const fs::path& folder) {
  const FamilyDescription& family = describe(shape.family);
  Tensors encoder = {{"classifier.weight", path.at("slots.weight")},
                     {"classifier.bias", path.at("slots.bias")}};
  if (family.deep_head) encoder.merge(neutral_head(path.at("final_norm.weight")));
  Tensors heads;
  for (const auto& [name, tensor] : path) {
    if (name.starts_with("intent.") || name.starts_with("slots.")) {
      heads[name] = tensor;
      continue;
    }
    for (const auto& [theirs, part] : as_pretrained(shape.family, name, tensor))
      encoder[family.prefix + theirs] = part;
  }
  write_safetensors(folder / "model.safetensors", encoder);
  write_safetensors(folder / "heads.safetensors", heads);
}

bool stays_inside(const fs::path& file) {
  return file.is_relative() && std::ranges::count(file, fs::path("..")) == 0;
}

Manifest manifest_for_serving(const fs::path& model) {
  Manifest manifest = Manifest::read(model);
  if (manifest.task() == TaskKind::kNlu)
    manifest.model["settings"] = SavedModel(model).description.settings;
  manifest.files.erase(kSamplesFile);
  for (const auto& [file, checksum] : manifest.files) {
    if (!stays_inside(file))
      throw InputError("{} lists {}, which is outside it", model.string(), Json(file).dump());
  }
  return manifest;
}

/// Returns the new file's checksum.
std::string write_int8_unit(const Unit& unit, const fs::path& from, const fs::path& to) {
  SafetensorsReader reader(from);
  Tensors tensors;
  for (const Parameter& parameter : unit.parameters) {
    at::Tensor& tensor = tensors[parameter.name] = reader.read(parameter.name);
    const Parameter::Storage storage = storage_in_int8(unit, parameter);
    if (storage == Parameter::Storage::kFloat) continue;
    const Int8Rows rows =
        storage == Parameter::Storage::kInt8Map ? quantize_map(tensor) : quantize_table(tensor);
    tensor = rows.values;
    tensors[scales_of(parameter.name)] = rows.scales;
  }
  return write_safetensors(to, tensors);
}

}  // namespace

void export_model(const fs::path& model, const fs::path& out) {
  const Manifest manifest = manifest_for_serving(model);
  write_new_folder(out, [&](const fs::path& staged) {
    for (const auto& [file, checksum] : manifest.files)
      copy_verified(manifest.files, model, file, staged / file);
    manifest.write(staged);
  });
}

void export_int8(const fs::path& model, const fs::path& out) {
  if (Manifest::read(model).is_int8()) return export_model(model, out);
  UnitRegistry registry;
  const NluModel network(NluDescription::read(model).spec, registry);
  Manifest manifest = manifest_for_serving(model);
  manifest.model["int8"] = true;
  write_new_folder(out, [&](const fs::path& staged) {
    Checksums others = manifest.files;
    for (const Unit& unit : registry.units()) {
      const std::string file = weights_file(unit.name);
      verify_file(others, model, file);
      manifest.files[file] = write_int8_unit(unit, model / file, staged / file);
      others.erase(file);
    }
    for (const auto& [file, checksum] : others) copy_verified(others, model, file, staged / file);
    manifest.write(staged);
  });
}

void export_domain(const fs::path& model, const std::string& domain, const fs::path& out) {
  check_not_int8(model);
  const SavedModel saved(model);
  const Branch branch = branch_of(saved, domain);
  write_new_folder(out, [&](const fs::path& staged) {
    Tensors path = read_path(saved, branch);
    const EncoderShape shape = merge_deltas(saved.spec(), path);
    const Json labels = labels_of(saved.spec(), branch, domain);
    write_json(staged / "labels.json", labels);
    write_json(staged / "config.json", config_of(shape, labels["tags"]));
    write_hub_tokenizer(saved.description.tokenizer, shape.longest_sequence(), staged);
    write_weights(shape, path, staged);
  });
}

}  // namespace modex
