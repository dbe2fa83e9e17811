"""Shares utterances and experts out over ranks, by their tokens."""

from workload import Example, Workload


def heaviest_first(loads: list[int], ranks: int) -> list[int]:
    """Each item's rank: the heaviest that is left goes to the lightest rank."""
    totals, rank_of = [0] * ranks, [0] * len(loads)
    for item in sorted(range(len(loads)), key=lambda i: -loads[i]):
        rank_of[item] = totals.index(min(totals))
        totals[rank_of[item]] += loads[item]
    return rank_of


def split_batch(batch: list[Example], ranks: int) -> list[list[Example]]:
    """Each rank's utterances, shortest first."""
    if len(batch) < ranks:
        raise ValueError(f"a batch of {len(batch)} leaves some of {ranks} ranks with nothing")
    batch = sorted(batch, key=lambda e: len(e.ids))
    rank_of = heaviest_first([len(e.ids) * (1 + len(e.branches)) for e in batch], ranks)
    return [[e for e, r in zip(batch, rank_of, strict=True) if r == rank] for rank in range(ranks)]


def tokens_by_branch(examples: list[Example], branches: int) -> list[int]:
    tokens = [0] * branches
    for example in examples:
        for branch in example.branches:
            tokens[branch] += len(example.ids)
    return tokens


def place_experts(workload: Workload, ranks: int) -> list[int]:
    """Each branch's owner."""
    examples = [example for batch in workload.batches for example in batch]
    return heaviest_first(tokens_by_branch(examples, len(workload.model.labels)), ranks)
