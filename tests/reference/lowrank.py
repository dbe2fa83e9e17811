"""Low-rank experts in stock PyTorch: shared feed-forward networks, plus a narrow one per domain."""

from torch import nn

from stock_model import Branch, StockModel


class LowRankModel(StockModel):
    def __init__(self, encoder, shared_layers, labels, rank):
        width = encoder.config.hidden_size
        shared = Branch(list(encoder.encoder.layer[shared_layers:]), width, 1, 1)
        del shared.intent, shared.slots
        super().__init__(encoder, shared_layers, labels)
        self.shared = shared
        for branch in self.branches:
            branch.up = nn.ModuleList(nn.Linear(width, rank) for _ in self.upper)
            branch.down = nn.ModuleList(nn.Linear(rank, width) for _ in self.upper)
            branch.expert = lambda level, x, delta=branch.expert: (
                shared.expert(level, x) + delta(level, x)
            )
