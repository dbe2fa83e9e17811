"""Writes a synthetic corpus in the MASSIVE layout, with SLURP's lengths and domain skew.

Its words are nonsense. It is for timing on hosts that cannot download SLURP.
"""

import argparse
import json
import random
from collections.abc import Iterator
from itertools import accumulate, product
from pathlib import Path

from options import at_least

# SLURP's training split: utterances in each domain, and with 1, 2, ... words.
DOMAIN_SIZES = [1688, 1377, 1183, 953, 769, 652, 573, 571, 539, 503, 433, 402, 391, 390, 332, 290]
DOMAIN_SIZES += [257, 211]
LENGTH_COUNTS = [130, 443, 794, 1266, 1538, 1668, 1503, 1170, 944, 617, 440, 313, 236, 133, 102]
LENGTH_COUNTS += [72, 52, 20, 24, 14, 10, 8, 3, 2, 3, 2, 3, 2, 0, 0, 0, 0, 0, 0, 2]
INTENTS, SLOTS = 3, 8  # For each domain.
SLOT_CHANCE = 0.15  # Of a slot's starting at a word, which gives about one an utterance.
HELD_OUT = 0.1  # The size of dev and of test, against train's.

SYLLABLES = [consonant + vowel for consonant, vowel in product("bdfgklmnst", "aeiou")]
WORDS = ["".join(pair) for pair in product(SYLLABLES, repeat=2)]
ZIPF = list(accumulate(1 / (place + 1) for place in range(len(WORDS))))


def make_row(partition: str, domain: int, rng: random.Random) -> dict[str, str]:
    length = rng.choices(range(1, len(LENGTH_COUNTS) + 1), LENGTH_COUNTS)[0]
    words = rng.choices(WORDS, cum_weights=ZIPF, k=length)
    parts, place = [], 0
    while place < length:
        is_slot = rng.random() < SLOT_CHANCE
        size = rng.choice([1, 2]) if is_slot else 1
        text = " ".join(words[place : place + size])
        parts.append(f"[slot{rng.randrange(SLOTS)} : {text}]" if is_slot else text)
        place += size
    return {
        "partition": partition,
        "scenario": f"domain{domain}",
        "intent": f"domain{domain}_intent{rng.randrange(INTENTS)}",
        "utt": " ".join(words),
        "annot_utt": " ".join(parts),
    }


def make_rows(domains: int, utterances: int, seed: int) -> Iterator[dict[str, str]]:
    rng = random.Random(seed)
    weights = [DOMAIN_SIZES[d * len(DOMAIN_SIZES) // domains] for d in range(domains)]
    # Every domain gets at least one training row.
    train = [*range(domains), *rng.choices(range(domains), weights, k=utterances - domains)]
    rng.shuffle(train)
    yield from (make_row("train", domain, rng) for domain in train)
    for partition in ("dev", "test"):
        for domain in rng.choices(train, k=round(HELD_OUT * utterances)):
            yield make_row(partition, domain, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("out", type=Path, metavar="OUT.jsonl")
    add("--domains", type=at_least(1), default=len(DOMAIN_SIZES), help="default: %(default)s")
    add("--utterances", type=at_least(1), default=sum(DOMAIN_SIZES), help="in the training split")
    add("--seed", type=int, default=1)
    args = parser.parse_args()
    if args.utterances < args.domains:
        parser.error("--utterances must be at least --domains")
    rows = make_rows(args.domains, args.utterances, args.seed)
    try:
        with args.out.open("w", encoding="utf-8") as out:
            out.writelines(json.dumps(row) + "\n" for row in rows)
    except OSError as error:
        parser.error(f"cannot write {args.out}: {error.strerror}")


if __name__ == "__main__":
    main()
