"""Small tokenizer.json files of each kind, and the ids and offsets that Hugging Face gives."""

import io
import json
import random
import struct
from pathlib import Path

from pretrained import TEXTS
from tokenizers import AddedToken, Regex, Tokenizer, models, processors, trainers
from tokenizers import normalizers as normal
from tokenizers import pre_tokenizers as pre

CORPUS = Path(__file__).resolve().parents[2] / "examples/assistant.jsonl"
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
FRAGMENTS = [*"ab e.,'7\t\n", "  ", " the", "'s", "'ll", "alarm", "Wake", "é", "e\u0301", "ß", "İ"]
FRAGMENTS += ["五", "点", "，", "🙂", "\u00a0", "\u3000", "ﬁ", "½", "한", "\u1112\u1161", "[NAME]"]


def character_map(rules):
    """SentencePiece's double array, in which each node has a block of 256 units to itself."""
    strings, units = io.BytesIO(), [0] * 256

    def add(node, prefix):
        block = len(units)
        units.extend([0] * 256)
        units[node] |= (node ^ block) << 10
        if prefix in rules:
            units[node] |= 0x100
            units[block] = 0x80000000 | strings.tell()
            strings.write(rules[prefix] + b"\0")
        for byte in {key[len(prefix)] for key in rules if key.startswith(prefix) and key != prefix}:
            units[block ^ byte] = byte
            add(block ^ byte, prefix + bytes([byte]))

    add(0, b"")
    return struct.pack(f"<{1 + len(units)}I", 4 * len(units), *units) + strings.getvalue()


def designs():
    """Each one's model, normalizer, pre-tokenizer and post-processor."""
    ends = ("</s>", 2), ("<s>", 0)
    template = processors.TemplateProcessing("<s> $A </s>", special_tokens=list(ends))
    rules = {"ﬁ": "fi", "½": "1⁄2", "e\u0301": "é", "，": ",", "\u3000": " ", "\t": " ", "W": "w"}
    rules = normal.Precompiled(character_map({a.encode(): b.encode() for a, b in rules.items()}))
    tidy = [rules, normal.Strip(left=False), normal.Replace(Regex(" {2,}"), " ")]
    by_words = pre.Sequence([pre.WhitespaceSplit(), pre.Metaspace()])
    plain_bytes = pre.ByteLevel(add_prefix_space=False)
    return {
        "wordpiece": (
            models.WordPiece(unk_token="<unk>"),
            normal.BertNormalizer(),
            pre.BertPreTokenizer(),
            processors.BertProcessing(*ends),
        ),
        "bytes": (
            models.BPE(),
            None,
            plain_bytes,
            processors.RobertaProcessing(*ends, True, False),
        ),
        "spaced_bytes": (models.BPE(), None, pre.ByteLevel(), processors.RobertaProcessing(*ends)),
        "composed_bytes": (models.BPE(), normal.NFC(), plain_bytes, template),
        "pairs": (
            models.BPE(unk_token="<unk>", fuse_unk=True),
            normal.Lowercase(),
            by_words,
            template,
        ),
        "unigram": (models.Unigram(), rules, by_words, template),
        "tidy_unigram": (
            models.Unigram(),
            normal.Sequence(tidy),
            pre.Metaspace(prepend_scheme="first"),
            template,
        ),
    }


def trainer_for(tokenizer):
    options = {"special_tokens": SPECIAL, "show_progress": False, "vocab_size": 400}
    if isinstance(tokenizer.model, models.WordPiece):
        return trainers.WordPieceTrainer(**options)
    if isinstance(tokenizer.model, models.Unigram):
        return trainers.UnigramTrainer(**options, unk_token="<unk>")
    of_bytes = isinstance(tokenizer.pre_tokenizer, pre.ByteLevel)
    return trainers.BpeTrainer(**options, initial_alphabet=pre.ByteLevel.alphabet() * of_bytes)


def write_tokenizers(out):
    rows = [json.loads(line) for line in CORPUS.read_text(encoding="utf-8").splitlines()]
    corpus = [row["utt"] for row in rows]
    rng = random.Random(1)
    texts = TEXTS + corpus[::20]
    texts += ["".join(rng.choices(FRAGMENTS, k=rng.randrange(1, 12))) for _ in range(400)]
    for name, (model, *stages) in designs().items():
        tokenizer = Tokenizer(model)
        tokenizer.normalizer, tokenizer.pre_tokenizer, tokenizer.post_processor = stages
        tokenizer.train_from_iterator([*corpus, *TEXTS[:5], "< / >"], trainer_for(tokenizer))
        tokenizer.add_tokens([AddedToken("[NAME]", normalized=name != "tidy_unigram")])
        if name == "composed_bytes":
            tokenizer.add_tokens(["  ", "   "])
        (out / name).mkdir(parents=True)
        tokenizer.save(str(out / name / "tokenizer.json"))
        found = [tokenizer.encode(text) for text in texts]
        cases = {"ids": [x.ids for x in found], "offsets": [x.offsets for x in found]}
        (out / name / "cases.json").write_text(json.dumps({"texts": texts} | cases))
