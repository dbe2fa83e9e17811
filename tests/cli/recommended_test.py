"""The recommended config on a small bot of one domain, with its pretrained encoder."""

import json

from program import ROOT, ProgramTest, json_lines, main, needs_hub

ROWS = {
    "order_pizza": [
        "i want a large pizza",
        "one margherita please",
        "can you deliver two pizzas",
        "order me a pizza with olives",
        "get me the usual pepperoni",
    ],
    "opening_hours": [
        "when do you open",
        "are you open on sunday",
        "what time do you close",
        "how late can i come by",
        "is the shop closed today",
    ],
}
IN_SCOPE = ["a small pizza with ham, please", "do you open on mondays"]
OUTSIDE = ["", "wvb krrzt plmq", "who painted the mona lisa", "reset my router's firmware"]


@needs_hub
class Recommended(ProgramTest):
    def answers(self, rows, texts, *keys):
        lines = [
            json.dumps({"text": text, "intent": intent, "split": "train"}) + "\n"
            for intent, examples in rows.items()
            for text in examples
        ]
        (self.folder / "bot.jsonl").write_text("".join(lines))
        config = ROOT / "configs/recommended.yaml"
        self.modex("train", config, "--out", "run", "data.path=bot.jsonl", *keys)
        return json_lines(self.modex("predict", "run/model", lines=texts))

    def test_it_rejects_other_topics_with_no_dev_or_out_of_scope_rows(self):
        answers = self.answers(ROWS, IN_SCOPE + OUTSIDE)
        rejected = [answer["text"] for answer in answers if answer.get("out_of_domain")]
        self.assertEqual(rejected, OUTSIDE)
        kept = json_lines(self.modex("predict", "run/model", "--threshold", "0", lines=OUTSIDE))
        self.assertEqual([answer.get("out_of_domain") for answer in kept], [None] * len(OUTSIDE))

    def test_the_probe_alone_finds_the_intents_and_labelled_rows_are_rejected(self):
        rows = ROWS | {"out_of_scope": ["i want sushi", "one sushi roll please", "order me ramen"]}
        texts = [*IN_SCOPE, "some sushi, please"]
        answers = self.answers(rows, texts, "train.learning_rate=0", "train.epochs=1")
        self.assertEqual([answer["intent"]["name"] for answer in answers], list(rows))
        self.assertEqual([answer.get("out_of_domain") for answer in answers], [None, None, True])


if __name__ == "__main__":
    main()
