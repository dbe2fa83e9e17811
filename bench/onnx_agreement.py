"""Counts the dev utterances to which an ONNX export gives the answers of its model.

Run it with the Python of environment-clients.yml, and with examples/ on PYTHONPATH.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from onnx_predict import Model

from serving import Pipe, dev_texts


def comparable(answer: dict[str, Any]) -> tuple[Any, ...]:
    """All of an answer but its confidences."""
    entities = [{k: v for k, v in one.items() if k != "confidence"} for one in answer["entities"]]
    names = answer["domain"]["name"], answer["intent"]["name"]
    return *names, answer.get("out_of_domain", False), entities


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modex", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="a file in the MASSIVE layout")
    parser.add_argument("model", type=Path)
    parser.add_argument("export", type=Path)
    given = parser.parse_args()
    texts, graph, same, gap = dev_texts(given.data), Model(given.export), 0, 0.0
    with Pipe(given.modex, given.model) as pipe:
        for text in texts:
            pipe.milliseconds(text)
            ours, theirs = json.loads(pipe.last), graph.parse(text)
            same += comparable(ours) == comparable(theirs)
            gap = max(gap, abs(ours["intent"]["confidence"] - theirs["intent"]["confidence"]))
    print(f"{same} of {len(texts)} answers are the same; confidences differ by at most {gap:.1e}")


if __name__ == "__main__":
    main()
