"""Individual in stock PyTorch: shared embeddings, then a copy of all the layers for each domain."""

import copy

import torch

from stock_model import StockModel


class IndividualModel(StockModel):
    def __init__(self, encoder, labels):
        layers, encoder.encoder.layer = encoder.encoder.layer, torch.nn.ModuleList()
        super().__init__(encoder, 0, labels)
        self.own_layers = torch.nn.ModuleList(copy.deepcopy(layers) for _ in labels)

    def run_experts(self, states, mask, rows_of):
        outputs = {}
        for branch, rows in rows_of.items():
            own = states[rows]
            for layer in self.own_layers[branch]:
                own = layer(own, attention_mask=mask[rows])
            outputs.update(zip(rows, own, strict=True))
        return torch.stack([outputs[row] for row in range(len(states))])
