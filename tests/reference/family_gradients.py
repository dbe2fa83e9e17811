"""Gradients of the later families of encoders, by transformers' own forward pass.

The weights are kept under modex's names. Each branch runs the whole stock encoder, with those that
lie on its path, so nothing here knows how a layer computes.
"""

import dataclasses
import json
import re

import torch
from safetensors.torch import save_file
from torch.func import functional_call
from torch.nn import functional

# Each of modex's parts, and the modules that it stacks, in any family.
PARTS = {
    "embeddings.words": r"(word|tok)_embeddings",
    "embeddings.positions": r"position_embeddings",
    "embeddings.segment": r"token_type_embeddings",
    "embeddings.norm": r"embeddings\.(LayerNorm|norm)",
    "embeddings.relative_bias": r"relative_attention_bias",
    "qkv": r"query|key|value|[qkv]_lin|attn\.[qkv]|Wqkv",
    "attention_output": r"attention\.output\.dense|out_lin|attn\.o|attn\.Wo",
    "attention_norm": r"attention(\.output)?\.LayerNorm|sa_layer_norm|attn_norm",
    "up": r"intermediate\.dense|lin1|Wi",
    "down": r"output\.dense|lin2|mlp\.Wo",
    "output_norm": r"output\.LayerNorm|output_layer_norm|mlp_norm",
    "final_norm": r"final_norm",
}
SHARED_LAYERS = {"hybrid": 2, "lowrank": 2, "dense": 4, "sue": 4, "moe": 0, "individual": 0}


def modex_name(name, last_layer):
    """The shared unit and the tensor that one of transformers' parameters is part of."""
    module, kind = name.rsplit(".", 1)
    part = next(p for p, pattern in PARTS.items() if re.search(rf"(^|\.)({pattern})$", module))
    if part.startswith("embeddings"):
        return "embeddings", f"{part}.{kind}" if part == "embeddings.norm" else part
    if part == "final_norm":
        return f"layer.{last_layer}", f"{part}.{kind}"
    layer = "layer." + re.search(r"\d+", module)[0]
    return layer, f"{layer}.{part}.{kind}"


class Model:
    def __init__(self, encoder, architecture, labels):
        self.encoder, self.architecture = encoder.eval(), architecture
        self.width = encoder.config.hidden_size
        self.shared = SHARED_LAYERS[architecture]
        self.labels, self.weights, self.sources = labels, {}, {}
        for name, _ in encoder.named_parameters():
            if not name.startswith("pooler"):
                self.sources.setdefault(modex_name(name, 3), []).append(name)

    def weight(self, name, shape, centre=0.0):
        if name not in self.weights:
            value = centre + torch.randn(shape) * 0.5 / self.width**0.5
            self.weights[name] = value.requires_grad_(not name.startswith("embeddings"))
        return self.weights[name]

    def linear(self, name, outputs, x):
        weight = self.weight(f"{name}.weight", (outputs, self.width))
        return functional.linear(x, weight, self.weight(f"{name}.bias", (outputs,)))

    def with_delta(self, expert, tensor, whole):
        """A network with the expert's inner units beside its own."""
        name = f"{expert}/" + re.sub(r"(up|down)", r"delta.\1", tensor)
        rank = self.width // 4
        if tensor.endswith("down.bias"):
            return whole + self.weight(name, whole.shape)
        if tensor.endswith("down.weight"):
            return torch.cat([whole, self.weight(name, (self.width, rank))], 1)
        halves = 2 if self.encoder.config.model_type == "modernbert" else 1
        delta = self.weight(name, (halves * rank, *whole.shape[1:]))
        pairs = zip(whole.chunk(halves), delta.chunk(halves), strict=True)
        return torch.cat([part for pair in pairs for part in pair])

    def path(self, branch):
        """The encoder's parameters for one branch, by transformers' names."""
        parameters, expert = {}, f"expert.{branch}.0"
        for (unit, tensor), names in self.sources.items():
            stock = torch.cat([self.encoder.get_parameter(name) for name in names]).detach()
            if tensor == "embeddings.segment":
                stock = stock[0]
            upper = unit != "embeddings" and int(unit.split(".")[1]) >= self.shared
            own = upper and (self.architecture == "individual" or re.search(r"up|down", tensor))
            low_rank = self.architecture == "lowrank"
            holder = expert if own and not low_rank else unit
            value = self.weight(f"{holder}/{tensor}", stock.shape, stock)
            if own and low_rank:
                value = self.with_delta(expert, tensor, value)
            if tensor == "embeddings.segment":
                value = value[None]
            parameters |= zip(names, value.chunk(len(names)), strict=True)
        return parameters

    def branch_loss(self, index, examples):
        """The summed losses of intents and routing, and of slots."""
        branch = "all" if self.architecture == "dense" else f"d{index}"
        ids = [torch.tensor(e.ids) for e in examples]
        ids = torch.nn.utils.rnn.pad_sequence(ids, batch_first=True)
        real = torch.arange(ids.size(1)) < torch.tensor([[len(e.ids)] for e in examples])
        inputs = {"input_ids": ids, "attention_mask": real.long(), "output_hidden_states": True}
        output = functional_call(self.encoder, self.path(branch), kwargs=inputs)
        intents, tags = self.labels[index]
        of_intents = of_slots = 0
        for row, example in enumerate(examples):
            states = output.last_hidden_state[row, : len(example.ids)]
            logits = self.linear(f"heads.{branch}/intent", intents, states.mean(0))
            own = example.branch == index
            of_intents -= logits.log_softmax(0)[example.intent if own else -1]
            if not own:
                continue
            for (piece, shift), tag in zip(example.words, example.tags, strict=True):
                logits = self.linear(f"heads.{branch}/slots", tags, states[piece].roll(-shift))
                of_slots -= logits.log_softmax(0)[tag]
            if self.architecture in ("hybrid", "lowrank"):
                states = output.hidden_states[self.shared][row, : len(example.ids)]
                if self.encoder.config.model_type == "modernbert":
                    states = functional.layer_norm(states, [self.width])
                logits = self.linear("router/router", len(self.labels), states.mean(0))
                of_intents -= logits.log_softmax(0)[index]
        return of_intents, of_slots

    def write_gradients(self, examples, slot_weight, folder):
        words = sum(len(e.words) for e in examples)
        for index in range(len(self.labels)):
            intents, slots = self.branch_loss(index, [e for e in examples if index in e.branches])
            (intents / len(examples) + slot_weight * slots / words).backward()
        self.encoder.config.save_pretrained(folder)
        grads = {name: w.grad for name, w in self.weights.items() if w.requires_grad}
        save_file(grads, folder / "grads.safetensors")
        save_file(
            {name: w.detach() for name, w in self.weights.items()}, folder / "weights.safetensors"
        )
        batch = [dataclasses.asdict(example) for example in examples]
        (folder / "steps.json").write_text(json.dumps([{"examples": batch}]))
