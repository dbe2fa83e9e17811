"""Races `modex predict` against ONNX Runtime's 8-bit MiniLM encoder, on one core.

modex is timed from a text in its pipe to the whole answer. The peer is timed on `run` alone, with
its texts tokenized, sorted by length and padded beforehand, in its best batch size.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers import optimizer
from tokenizers import Tokenizer

from serving import Pipe, dev_texts

PEER = "Xenova/all-MiniLM-L6-v2"
BATCH_SIZES = (8, 16, 32, 64)


def peer_sessions() -> dict[str, Any]:
    """The published 8-bit file, and one that ONNX Runtime's tools fuse and quantize."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    fused = optimizer.optimize_model(hf_hub_download(PEER, "onnx/model.onnx"), opt_level=0)
    with tempfile.TemporaryDirectory() as folder:
        files = {
            "published": hf_hub_download(PEER, "onnx/model_quantized.onnx"),
            "fused": f"{folder}/model.onnx",
        }
        fused.save_model_to_file(f"{folder}/fp32.onnx")
        in_fp32 = {"DefaultTensorType": 1}
        quantize_dynamic(f"{folder}/fp32.onnx", files["fused"], extra_options=in_fp32)
        return {name: onnxruntime.InferenceSession(file, options) for name, file in files.items()}


def peer_batches(texts: list[str], size: int) -> list[dict[str, Any]]:
    tokenizer = Tokenizer.from_file(hf_hub_download(PEER, "tokenizer.json"))
    tokenizer.no_padding()
    if size > 1:
        texts = sorted(texts, key=lambda text: len(tokenizer.encode(text)))
    tokenizer.enable_padding()
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    batches = (tokenizer.encode_batch(texts[at : at + size]) for at in range(0, len(texts), size))
    return [
        {name: np.array([getattr(one, field) for one in batch]) for name, field in fields.items()}
        for batch in batches
    ]


def peer_seconds(session: Any, batches: list[dict[str, Any]]) -> list[float]:
    seconds = []
    for batch in batches:
        start = time.perf_counter()
        session.run(None, batch)
        seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a file in the MASSIVE layout")
    parser.add_argument("model", type=Path)
    parser.add_argument("--modex", type=Path, default=Path(__file__).parents[1] / "build/modex")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    texts = dev_texts(given.data)
    sessions = peer_sessions()
    batches = {size: peer_batches(texts, size) for size in (1, *BATCH_SIZES)}

    medians, rates = defaultdict(list), defaultdict(list)
    with Pipe(given.modex, given.model) as pipe:
        pipe.rate(texts)
        for _ in range(given.rounds):
            medians["modex"].append(statistics.median(map(pipe.milliseconds, texts)))
            for file, session in sessions.items():
                medians[file].append(1000 * statistics.median(peer_seconds(session, batches[1])))
            rates["modex"].append(pipe.rate(texts))
            for file, session in sessions.items():
                for size in BATCH_SIZES:
                    seconds = sum(peer_seconds(session, batches[size]))
                    rates[f"{file} in batches of {size}"].append(len(texts) / seconds)

    print(f"ONNX Runtime {onnxruntime.__version__}, {len(texts)} texts")
    for unit, figures, best in (("ms for one", medians, min), ("a second", rates, max)):
        for name, rounds in figures.items():
            print(f"{name}:", *(f"{figure:.2f}" for figure in rounds), unit)
        ours = statistics.median(figures["modex"])
        for file in sessions:
            own = (rounds for name, rounds in figures.items() if name.startswith(file))
            theirs = best(map(statistics.median, own))
            print(f"== modex {ours:.2f}, {file} {theirs:.2f} {unit}: {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()
