"""Writes what PyTorch, transformers and seqeval compute on small random inputs. No download."""

import dataclasses
import json
import random
import shutil
import sys
from pathlib import Path

import torch
import transformers
from adapter import BACKGROUND, AdapterModel
from family_gradients import SHARED_LAYERS, Model
from gated import GatedModel
from individual import IndividualModel
from safetensors.torch import save_file
from small_tokenizers import write_tokenizers

from stock_model import Example, StockModel

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *"abcdefghijklmnopqrstuvwxyz"]
VOCABULARY += ["##" + letter for letter in "abcdefghijklmnopqrstuvwxyz"]
SIZES = {
    "vocab_size": len(VOCABULARY),
    "hidden_size": 24,
    "num_hidden_layers": 4,
    "num_attention_heads": 3,
    "intermediate_size": 40,
    "hidden_dropout_prob": 0.0,
    "attention_probs_dropout_prob": 0.0,
}
WIDE_SIZES = SIZES | {"hidden_size": 96, "intermediate_size": 160}
# The C++ tests use the same.
SLOT_WEIGHT, LEARNING_RATE, WEIGHT_DECAY, CLIP_NORM = 2.0, 2e-3, 0.1, 1.0
BALANCE_WEIGHT, EXPERTS = 3.0, [1, 2, 1, 4, 2]
rng = random.Random(1)


def scrambled(model, spread=0.1):
    """Moves every weight, so that no bias is zero and no two experts are alike."""
    with torch.no_grad():
        for weight in model.parameters():
            weight.add_(spread * torch.randn_like(weight))
    return model


def random_ids(length):
    return [rng.randrange(4, len(VOCABULARY)) for _ in range(length)]


def write_states(encoder, sequences, folder):
    """Runs each sequence alone, so there is no padding to get wrong."""
    with torch.no_grad():
        states = [encoder.eval()(torch.tensor([ids])).last_hidden_state[0] for ids in sequences]
    folder.mkdir(parents=True, exist_ok=True)
    save_file({"states": torch.cat(states)}, folder / "states.safetensors")
    (folder / "ids.json").write_text(json.dumps(sequences))


def later_encoders(sizes):
    """A small model of each family after BERT and XLM-R, with a head for some task."""
    names = {"hidden_size": "dim", "intermediate_size": "hidden_dim"}
    distil = transformers.DistilBertConfig(**{names.get(key, key): n for key, n in sizes.items()})
    offset = sizes | {"max_position_embeddings": 514, "layer_norm_eps": 1e-5}
    tokens = {f"{token}_token_id": 1 for token in ("pad", "bos", "eos", "cls", "sep")}
    modern = sizes | tokens | {"max_position_embeddings": 512, "local_attention": 8}
    roberta = transformers.RobertaConfig(**offset, type_vocab_size=1)
    return {
        "distilbert": transformers.DistilBertForMaskedLM(distil),
        "roberta": transformers.RobertaForMaskedLM(roberta),
        "mpnet": transformers.MPNetForMaskedLM(transformers.MPNetConfig(**offset)),
        "modernbert": transformers.ModernBertForMaskedLM(transformers.ModernBertConfig(**modern)),
    }


def write_encoders(out):
    bert = transformers.BertForMaskedLM(transformers.BertConfig(**SIZES))
    config = transformers.XLMRobertaConfig(**SIZES, max_position_embeddings=514, type_vocab_size=1)
    for name, model in {"bert": bert, "xlmr": transformers.XLMRobertaForMaskedLM(config)}.items():
        scrambled(model).save_pretrained(out / name)
        (out / name / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n")
        write_states(model.base_model, [random_ids(n) for n in (5, 2, 512, 17)], out / name)


def write_later_encoders(out):
    write_tokenizers(out / "tokenizers")
    designs = {"roberta": "bytes", "modernbert": "composed_bytes"}
    for name, model in later_encoders(SIZES | {"vocab_size": 410}).items():
        scrambled(model).save_pretrained(out / name)
        shutil.copy(
            out / "tokenizers" / designs.get(name, "wordpiece") / "tokenizer.json", out / name
        )
        write_states(model.base_model, [random_ids(n) for n in (5, 2, 512, 17)], out / name)
    shutil.copytree(out / name, out / "sharded", ignore=shutil.ignore_patterns("model.*"))
    model.save_pretrained(out / "sharded", max_shard_size="50KB")


def write_family_gradients(out, sizes):
    # MPNet's bias must reach a domain's own layers too, and ModernBERT differs in every part.
    architectures = {"mpnet": ["hybrid", "individual"], "modernbert": SHARED_LAYERS}
    for name, model in later_encoders(sizes).items():
        for architecture in architectures.get(name, ["hybrid"]):
            spare = int(architecture not in ("dense", "individual"))  # The out-of-domain label.
            labels = [(d + 1 + spare, 2 * d + 1) for d in range(5)]
            labels = [(15, 9)] if architecture == "dense" else labels
            examples = [random_example(labels, [n % len(labels)], spare) for n in range(20)]
            for example in examples[::2] if spare else []:
                example.foreign_branches = [(example.branch + 2) % 5]
            reference = Model(model.base_model, architecture, labels)
            reference.write_gradients(examples, SLOT_WEIGHT, out / f"{name}-{architecture}")


def modex_tensors(model, branch_names, take):
    """`take` of every parameter, by modex's unit and tensor names."""
    tensors = {}

    def add(name, *modules):
        for kind in ("weight", "bias"):
            tensors[f"{name}.{kind}"] = torch.cat([take(getattr(m, kind)) for m in modules])

    embeddings = model.encoder.embeddings
    tensors["embeddings/embeddings.words"] = take(embeddings.word_embeddings.weight)
    tensors["embeddings/embeddings.positions"] = take(embeddings.position_embeddings.weight)
    tensors["embeddings/embeddings.segment"] = take(embeddings.token_type_embeddings.weight)[0]
    add("embeddings/embeddings.norm", embeddings.LayerNorm)
    layers = [(f"layer.{i}/layer.{i}", layer) for i, layer in enumerate(model.lower + model.upper)]
    for name, own in zip(branch_names, getattr(model, "own_layers", []), strict=False):
        layers += [(f"expert.{name}.0/layer.{i}", layer) for i, layer in enumerate(own)]
    for prefix, layer in layers:
        attention = layer.attention
        add(f"{prefix}.qkv", attention.self.query, attention.self.key, attention.self.value)
        add(f"{prefix}.attention_output", attention.output.dense)
        add(f"{prefix}.attention_norm", attention.output.LayerNorm)
        add(f"{prefix}.output_norm", layer.output.LayerNorm)
        if layer not in model.upper or model.low_rank:
            add(f"{prefix}.up", layer.intermediate.dense)
            add(f"{prefix}.down", layer.output.dense)
    own = ".delta" if model.low_rank else ""
    if model.router is not None:
        add("router/router", model.router)
    for b, (name, branch) in enumerate(zip(branch_names, model.branches, strict=True)):
        add(f"heads.{name}/intent", branch.intent)
        add(f"heads.{name}/slots", branch.slots)
        if isinstance(model, AdapterModel):
            top = f"layer.{len(model.lower)}"
            add(f"{top}/{top}.delta.norm", model.norm)
            add(f"expert.{name}.0/{top}.delta.up", branch.up[0])
            add(f"expert.{name}.0/{top}.delta.down", branch.down[0])
        gated = isinstance(model, GatedModel) and b in model.gates
        for level in range(len(model.upper)):
            layer = f"layer.{len(model.lower) + level}"
            if gated:
                add(f"gate.{name}/{layer}.gate", model.gates[b][level])
            for number, expert in enumerate(model.experts[b] if gated else [branch]):
                add(f"expert.{name}.{number}/{layer}{own}.up", expert.up[level])
                add(f"expert.{name}.{number}/{layer}{own}.down", expert.down[level])
    return {name: tensor.detach().clone() for name, tensor in tensors.items()}


def random_example(labels, branches, out_of_domain):
    ids = random_ids(rng.randrange(3, 12))
    words = [
        (p, shift) for p in range(1, len(ids) - 1) for shift in range(rng.choice([0, 1, 1, 2]))
    ]
    branch = rng.choice(branches)
    intents, tags = labels[branch]
    others = [b for b in branches if b != branch]
    foreign = rng.choices(others, k=rng.randrange(3)) if others and out_of_domain else []
    real_intent = rng.randrange(intents - out_of_domain)
    return Example(ids, words, [rng.randrange(tags) for _ in words], branch, real_intent, foreign)


def write_training(folder, sizes, shared_layers, names, labels, top_k=0):
    encoder = transformers.BertModel(transformers.BertConfig(**sizes), add_pooling_layer=False)
    width = sizes["hidden_size"]
    if top_k:
        model = GatedModel(encoder, shared_layers, labels, EXPERTS, top_k)
    elif folder.name == "lowrank":
        model = StockModel(encoder, shared_layers, labels, rank=width // 4)
    elif folder.name == "adapter":
        model = AdapterModel(encoder, labels)
    elif folder.name == "individual":
        model = IndividualModel(encoder, labels)
    else:
        model = StockModel(encoder, shared_layers, labels)
    scrambled(model, 0.1 * (SIZES["hidden_size"] / width) ** 0.5)
    if folder.name in ("sue", "moe", "individual"):
        model.router = None  # Their classifier is trained apart.
    out_of_domain = folder.name not in ("dense", "individual", "adapter")
    folder.mkdir(parents=True)
    save_file(modex_tensors(model, names, lambda weight: weight), folder / "weights.safetensors")

    named = list(model.named_parameters())
    decaying = {name for name, weight in named if weight.dim() > 1 and "token_type" not in name}
    groups = [
        {"params": [w for name, w in named if name in decaying], "weight_decay": WEIGHT_DECAY},
        {"params": [w for name, w in named if name not in decaying], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=LEARNING_RATE)
    steps = []
    for step in range(10):
        # Every third batch leaves some experts idle.
        branches = list(range(len(labels)))[: 2 if step % 3 == 1 else None]
        examples = [random_example(labels, branches, out_of_domain) for _ in range(24)]
        if folder.name == "adapter":
            examples += [Example(random_ids(5), [], [], b, BACKGROUND, []) for b in branches]
        if top_k:
            loss = model.loss(examples, SLOT_WEIGHT, BALANCE_WEIGHT)
        else:
            loss = model(examples, SLOT_WEIGHT)
        loss.backward()
        if step == 0:
            save_file(modex_tensors(model, names, lambda w: w.grad), folder / "grads.safetensors")
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), CLIP_NORM)
        optimizer.step()
        optimizer.zero_grad()
        batch = [dataclasses.asdict(example) for example in examples]
        steps.append({"examples": batch, "loss": loss.item(), "grad_norm": norm.item()})
    (folder / "steps.json").write_text(json.dumps(steps))


def write_trainings(out, sizes):
    # Domain d has d + 1 intents and d slots; see small_spec in tests/support/small_model.cpp.
    labels = [(d + 2, 2 * d + 1) for d in range(5)]
    names = [f"d{d}" for d in range(5)]
    for architecture, shared_layers in {"hybrid": 2, "sue": 4, "moe": 0}.items():
        write_training(out / architecture, sizes, shared_layers, names, labels)
    in_domain = [(intents - 1, tags) for intents, tags in labels]
    write_training(out / "individual", sizes, 0, names, in_domain)
    write_training(out / "dense", sizes, 4, ["all"], [(15, 9)])
    for top_k in (1, 2):
        write_training(out / f"top{top_k}", sizes, 2, names, labels, top_k)
    write_training(out / "lowrank", sizes, 2, names, labels)
    write_training(out / "adapter", sizes, 4, names, in_domain)


def write_seqeval(path):
    from seqeval.metrics import f1_score

    def well_formed(tags):
        fixed = []
        for tag in tags:
            continues = tag.startswith("I-") and fixed and fixed[-1][2:] == tag[2:]
            fixed.append(tag if continues else tag.replace("I-", "B-"))
        return fixed

    choices = ["O", "O", "B-date", "I-date", "I-date", "B-time", "I-time", "I-time"]
    gold = [well_formed(rng.choices(choices, k=rng.randrange(1, 9))) for _ in range(300)]
    noisy = [[tag if rng.random() < 0.8 else rng.choice(choices) for tag in row] for row in gold]
    predicted = [well_formed(row) for row in noisy]
    exact = sum(g == p for g, p in zip(gold, predicted, strict=True)) / len(gold)
    cases = {"gold": gold, "predicted": predicted, "exact": exact, "f1": f1_score(gold, predicted)}
    path.write_text(json.dumps(cases))


def main():
    out = Path(sys.argv[1])
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    torch.manual_seed(1)
    write_encoders(out)
    write_trainings(out, SIZES)
    write_trainings(out / "wide", WIDE_SIZES)
    # An offline host lacks seqeval, and runs no test that needs it.
    if "--without-seqeval" not in sys.argv[2:]:
        write_seqeval(out / "seqeval.json")
    write_later_encoders(out)
    write_family_gradients(out, SIZES)
    write_family_gradients(out / "wide", WIDE_SIZES)


if __name__ == "__main__":
    main()
