"""The baseline: logistic regression on a frozen encoder's sentence embeddings."""

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel, AutoTokenizer

from .corpora import Row


class FrozenBaseline:
    def __init__(self, encoder: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(encoder)
        self.model = AutoModel.from_pretrained(encoder).eval()
        self.known: dict[str, torch.Tensor] = {}

    @torch.inference_mode()
    def embed(self, rows: list[Row]) -> NDArray[np.float32]:
        texts = [row.plain_text() for row in rows]
        new = sorted(set(texts) - self.known.keys(), key=len)
        for first in range(0, len(new), 64):
            batch = new[first : first + 64]
            tokens = self.tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            states = self.model(**tokens).last_hidden_state * tokens.attention_mask.unsqueeze(2)
            self.known.update(zip(batch, torch.nn.functional.normalize(states.sum(1)), strict=True))
        return torch.stack([self.known[text] for text in texts]).numpy()

    def accuracy(self, train: list[Row], dev: list[Row], scored: list[Row]) -> float:
        """With the regularization that is best on dev, which modex does not get to choose."""

        def data(rows: list[Row]) -> tuple[NDArray[np.float32], list[str]]:
            return self.embed(rows), [row.intent for row in rows]

        fits = [LogisticRegression(C=c, max_iter=300).fit(*data(train)) for c in (1, 10, 100)]
        return float(max(fits, key=lambda fit: fit.score(*data(dev))).score(*data(scored)))
