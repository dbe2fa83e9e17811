"""The adapter architecture with its intent router, one unpadded utterance at a time."""

from itertools import accumulate

import torch
from torch import nn
from torch.nn import functional

from stock_model import Branch, StockModel

BACKGROUND, SMOOTHING = -1, 0.1


def smoothed_loss(logits, label):
    return functional.cross_entropy(logits, torch.tensor(label), label_smoothing=SMOOTHING)


class AdapterModel(StockModel):
    def __init__(self, encoder, labels):
        super().__init__(encoder, encoder.config.num_hidden_layers, labels)
        width = encoder.config.hidden_size
        self.branches = [Branch(self.lower[:1], width, *counts, width // 2) for counts in labels]
        self.registered_branches = nn.ModuleList(self.branches)
        self.norm = nn.LayerNorm(width, eps=encoder.config.layer_norm_eps)
        self.first_classes = list(accumulate((intents for intents, _ in labels), initial=0))
        self.router = nn.Linear(width, self.first_classes[-1] + 1)

    def forward(self, examples, slot_weight):
        intent_loss = slot_loss = 0
        for example in examples:
            states = self.encoder(torch.tensor([example.ids])).last_hidden_state
            routing = self.router(states[0].mean(0))
            if example.intent == BACKGROUND:
                intent_loss += smoothed_loss(routing, self.first_classes[-1])
                continue
            branch = self.branches[example.branch]
            top = self.norm(states + branch.expert(0, states))
            intent_loss += smoothed_loss(
                routing, self.first_classes[example.branch] + example.intent
            )
            intent_loss += smoothed_loss(branch.intent(top[0].mean(0)), example.intent)
            tags = torch.tensor(example.tags, dtype=torch.long)
            logits = branch.slot_logits(top, [(0, *word) for word in example.words])
            slot_loss += functional.cross_entropy(logits, tags, reduction="sum")
        real = sum(example.intent != BACKGROUND for example in examples)
        words = sum(len(example.words) for example in examples)
        return intent_loss / real + slot_weight * slot_loss / words
