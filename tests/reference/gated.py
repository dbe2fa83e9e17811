"""The stock model with several experts per domain, token by token and with autograd."""

import copy

import torch
from torch import nn

from stock_model import StockModel


class GatedModel(StockModel):
    def __init__(self, encoder, shared_layers, labels, counts, top_k):
        super().__init__(encoder, shared_layers, labels)
        width = encoder.config.hidden_size
        self.top_k = top_k
        # Only the networks of the further experts are used, never their heads.
        self.experts = [
            [branch] + [copy.deepcopy(branch) for _ in range(count - 1)]
            for branch, count in zip(self.branches, counts, strict=True)
        ]
        self.gates = {
            b: nn.ModuleList(nn.Linear(width, count) for _ in self.upper)
            for b, count in enumerate(counts)
            if count > 1
        }
        self.registered = nn.ModuleList(
            [*(expert for experts in self.experts for expert in experts), *self.gates.values()]
        )
        self.last_counts = {}

    def loss(self, examples, slot_weight, balance_weight):
        self.balance_terms, self.tokens = [], 0
        loss = self(examples, slot_weight)
        return loss + balance_weight * sum(self.balance_terms) / self.tokens

    def run_experts(self, states, mask, rows_of):
        real = mask[:, 0, 0] == 0
        for level, layer in enumerate(self.upper):
            attended = layer.attention(states, attention_mask=mask)[0]
            output = torch.zeros_like(attended)
            for branch, rows in rows_of.items():
                own = torch.zeros_like(real)
                own[rows] = real[rows]
                output[own] = self.mix(branch, level, attended[own])
                self.tokens += int(own.sum())
            states = layer.output.LayerNorm(output + attended)
        return states

    def mix(self, branch, level, tokens):
        # Every expert sees every token, and most get a weight of zero.
        outputs = torch.stack([expert.expert(level, tokens) for expert in self.experts[branch]], 1)
        if branch not in self.gates:
            return outputs[:, 0]
        probabilities = self.gates[branch][level](tokens).softmax(1)
        chosen = torch.zeros_like(probabilities).scatter(1, probabilities.topk(self.top_k)[1], 1)
        total = (probabilities * chosen).sum(1, keepdim=True)
        weights = probabilities * chosen / (total.detach() if self.top_k == 1 else total)

        before = self.last_counts.get((branch, level), torch.ones(chosen.size(1)))
        self.last_counts[branch, level] = chosen.sum(0)
        self.balance_terms.append((probabilities @ (before / before.mean()) - 1).sum())
        return (weights.unsqueeze(2) * outputs).sum(1)
