"""Times training steps of the stock model on a MASSIVE file, and prints utterances per second.

Run it alone, or as ranks of DistributedDataParallel with RANK and WORLD_SIZE set.
"""

import argparse
import json
import os
import random
import time
from pathlib import Path

import torch
from torch import distributed, nn
from transformers import AutoModel, AutoTokenizer

from stock_model import Example, StockModel

TAGS = 17  # About SLURP's mean per domain. The labels' values do not affect speed.


def read_examples(path: Path, encoder: str) -> tuple[list[Example], list[tuple[int, int]]]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if row["partition"] == "train"]
    domains = sorted({row["scenario"] for row in rows})
    intents = [sorted({row["intent"] for row in rows if row["scenario"] == d}) for d in domains]
    encoded = AutoTokenizer.from_pretrained(encoder)([row["utt"] for row in rows])
    examples = []
    for i, row in enumerate(rows):
        word_of = encoded.word_ids(i)
        words = [(p, 0) for p in range(1, len(word_of) - 1) if word_of[p] != word_of[p - 1]]
        branch = domains.index(row["scenario"])
        intent = intents[branch].index(row["intent"])
        examples.append(Example(encoded["input_ids"][i], words, [0] * len(words), branch, intent))
    return examples, [(len(names), TAGS) for names in intents]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("encoder")
    for name in ("batch_size", "warmup_steps", "steps"):
        parser.add_argument(name, type=int)
    parser.add_argument("rendezvous", type=Path, help="a file through which the ranks meet")
    args = parser.parse_args()
    rank, ranks = int(os.environ.get("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))

    examples, labels = read_examples(args.data, args.encoder)
    random.Random(1).shuffle(examples)
    encoder = AutoModel.from_pretrained(args.encoder, add_pooling_layer=False)
    encoder.embeddings.requires_grad_(False)
    model: nn.Module = StockModel(encoder, (encoder.config.num_hidden_layers + 1) // 2, labels)
    model.train()
    if ranks > 1:
        meeting = args.rendezvous.as_uri()
        distributed.init_process_group("gloo", meeting, rank=rank, world_size=ranks)
        model = nn.parallel.DistributedDataParallel(
            model, find_unused_parameters=True, gradient_as_bucket_view=True
        )
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=1e-5, fused=True)

    seconds = []
    for step in range(args.warmup_steps + args.steps):
        batch = examples[step * args.batch_size :][: args.batch_size]
        start = time.perf_counter()
        model(batch[rank::ranks]).backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        seconds.append(time.perf_counter() - start)
    print(args.steps * args.batch_size / sum(seconds[args.warmup_steps :]))
    if ranks > 1:
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
