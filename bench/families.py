"""Each family of encoders in transformers, in the parts that a model with experts must separate.

RoBERTa, XLM-R and DistilBERT compute as BERT does, so its classes serve for their shapes.
"""

from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.modernbert.modeling_modernbert import ModernBertEncoderLayer, rotate_half
from transformers.models.mpnet.modeling_mpnet import MPNetLayer

from workload import EncoderShape


def random_encoder(shape: EncoderShape, dropout: float) -> Any:
    sizes: dict[str, Any] = {
        "vocab_size": shape.vocabulary,
        "hidden_size": shape.width,
        "num_hidden_layers": shape.layers,
        "num_attention_heads": shape.heads,
        "intermediate_size": shape.inner_width,
        "max_position_embeddings": shape.positions,
        "pad_token_id": None,
    }
    if shape.rotary:
        sizes |= {
            "norm_eps": shape.norm_epsilon,
            "attention_dropout": dropout,
            "embedding_dropout": dropout,
            "global_attn_every_n_layers": shape.rotary["global_every"],
            "local_attention": 2 * shape.rotary["window"],
            "global_rope_theta": shape.rotary["global_theta"],
            "local_rope_theta": shape.rotary["local_theta"],
        }
        sizes |= {f"{token}_token_id": None for token in ("bos", "eos", "cls", "sep")}
        return transformers.ModernBertModel(transformers.ModernBertConfig(**sizes))
    sizes |= {
        "layer_norm_eps": shape.norm_epsilon,
        "hidden_dropout_prob": dropout,
        "attention_probs_dropout_prob": dropout,
    }
    if shape.family != "mpnet":
        return transformers.BertModel(transformers.BertConfig(**sizes), add_pooling_layer=False)
    encoder = transformers.MPNetModel(transformers.MPNetConfig(**sizes), add_pooling_layer=False)
    encoder.encoder.relative_attention_bias.requires_grad_(False)  # As in modex.
    return encoder


def is_modern(encoder: Any) -> bool:
    return isinstance(encoder, transformers.ModernBertModel)


def layers_of(encoder: Any) -> Any:
    return encoder.layers if is_modern(encoder) else encoder.encoder.layer


def dropout_of(encoder: Any) -> nn.Dropout:
    parts = encoder.embeddings
    return nn.Dropout((parts.drop if is_modern(encoder) else parts.dropout).p)


def embed(encoder: Any, ids: Tensor, positions: Tensor) -> Tensor:
    parts = encoder.embeddings
    if is_modern(encoder):
        states: Tensor = parts(ids)
    elif isinstance(encoder, transformers.MPNetModel):
        places = parts.position_embeddings(positions + parts.padding_idx + 1)
        states = parts.dropout(parts.LayerNorm(parts.word_embeddings(ids) + places))
    else:
        sums = parts.word_embeddings(ids) + parts.position_embeddings(positions)
        states = parts.dropout(parts.LayerNorm(sums + parts.token_type_embeddings.weight[0]))
    return states


def router_input(encoder: Any, states: Tensor) -> Tensor:
    if not is_modern(encoder):
        return states
    return functional.layer_norm(states, states.shape[-1:], eps=encoder.config.norm_eps)


def final_states(encoder: Any, states: Tensor) -> Tensor:
    return encoder.final_norm(states) if is_modern(encoder) else states


@dataclass
class Positions:
    """What attention needs of the tokens' places. All layers share it, so it is computed once."""

    bias: Tensor | None = None  # MPNet's: [1, heads, longest, longest].
    # ModernBERT's, by the layer's type.
    rotations: dict[str, tuple[Tensor, Tensor]] | None = None
    window: Tensor | None = None  # [longest, longest], if any token lies outside another's.

    def scores(self, layer: Any, length: int) -> Tensor | None:
        """What is added to the layer's attention scores."""
        local = getattr(layer, "attention_type", "") == "sliding_attention"
        added = self.window if local else self.bias
        return None if added is None else added[..., :length, :length]

    def rotated(self, layer: Any, qkv: Tensor) -> Tensor:
        """qkv: [tokens, 3, heads, size], whose tokens are at the places that made this."""
        if self.rotations is None:
            return qkv
        cosines, sines = (x[0, :, None, None] for x in self.rotations[layer.attention_type])
        pair, value = qkv.split([2, 1], 1)
        return torch.cat([(pair * cosines + rotate_half(pair) * sines).to(qkv.dtype), value], 1)


@torch.no_grad()
def positions_of(encoder: Any, places: Tensor, longest: int) -> Positions:
    like = torch.empty(1, longest, device=places.device)
    if isinstance(encoder, transformers.MPNetModel):
        return Positions(bias=encoder.encoder.compute_position_bias(like))
    if not is_modern(encoder):
        return Positions()
    kinds, reach = set(encoder.config.layer_types), encoder.config.sliding_window
    rotations = {kind: encoder.rotary_emb(like, places[None], kind) for kind in kinds}
    steps = torch.arange(longest, device=places.device)
    window = torch.where((steps - steps[:, None]).abs() > reach, -1e9, 0.0)
    return Positions(rotations=rotations, window=window if longest > reach + 1 else None)


def attend(layer: Any, states: Tensor, mask: Tensor, positions: Positions) -> Tensor:
    """The first half of a layer on a padded batch, by transformers' own modules."""
    length = states.size(1)
    scores = positions.scores(layer, length)
    if isinstance(layer, ModernBertEncoderLayer):
        assert positions.rotations is not None
        rotation = tuple(x[:, :length] for x in positions.rotations[layer.attention_type])
        mask = mask if scores is None else mask + scores
        attended: Tensor = states + layer.attn(layer.attn_norm(states), rotation, mask)[0]
    elif isinstance(layer, MPNetLayer):
        attended = layer.attention(states, mask, scores)[0]
    else:
        attended = layer.attention(states, attention_mask=mask)[0]
    return attended


def project(layer: Any, states: Tensor) -> Tensor:
    """Queries, keys and values in one product: [tokens, 3 * width]."""
    if isinstance(layer, ModernBertEncoderLayer):
        return functional.linear(layer.attn_norm(states), layer.attn.Wqkv.weight)
    if isinstance(layer, MPNetLayer):
        parts = layer.attention.attn.q, layer.attention.attn.k, layer.attention.attn.v
    else:
        parts = layer.attention.self.query, layer.attention.self.key, layer.attention.self.value
    weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
    return functional.linear(states, weight, bias)


def end_attention(layer: Any, context: Tensor, states: Tensor) -> Tensor:
    if isinstance(layer, ModernBertEncoderLayer):
        attended: Tensor = states + layer.attn.out_drop(layer.attn.Wo(context))
    elif isinstance(layer, MPNetLayer):
        parts = layer.attention
        attended = parts.LayerNorm(parts.dropout(parts.attn.o(context)) + states)
    else:
        attended = layer.attention.output(context, states)
    return attended


def maps_of(layer: Any) -> tuple[nn.Linear, nn.Linear] | None:
    """Those of its feed-forward network, unless experts have taken their place."""
    if isinstance(layer, ModernBertEncoderLayer):
        return (layer.mlp.Wi, layer.mlp.Wo) if hasattr(layer, "mlp") else None
    return (
        (layer.intermediate.dense, layer.output.dense) if hasattr(layer, "intermediate") else None
    )


def remove_network(layer: Any) -> None:
    if isinstance(layer, ModernBertEncoderLayer):
        del layer.mlp
    else:
        del layer.intermediate, layer.output.dense


def network_input(layer: Any, attended: Tensor) -> Tensor:
    return layer.mlp_norm(attended) if isinstance(layer, ModernBertEncoderLayer) else attended


def activate(inner: Tensor, width: int) -> Tensor:
    """GELU, or GEGLU if `inner` is twice as wide as the result."""
    if inner.size(-1) == width:
        return functional.gelu(inner)
    first, gate = inner.chunk(2, -1)
    return functional.gelu(first) * gate


def end_layer(layer: Any, expert_output: Tensor | None, attended: Tensor) -> Tensor:
    """The second half of a layer. Low-rank experts have left it its own network."""
    output: Any = expert_output
    if maps := maps_of(layer):
        up, down = maps
        own = down(activate(up(network_input(layer, attended)), down.in_features))
        output = own if output is None else output + own
    if isinstance(layer, ModernBertEncoderLayer):
        result: Tensor = attended + layer.attn.out_drop(output)
    else:
        result = layer.output.LayerNorm(layer.output.dropout(output) + attended)
    return result
