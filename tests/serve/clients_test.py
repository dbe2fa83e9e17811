"""Other people's code reads what `modex serve` says: a bot that speaks to Rasa, and Prometheus."""

import asyncio
import gettext
from pathlib import Path

import jsonschema
import yaml
from opsdroid.parsers import rasanlu
from program import main
from prometheus_client.parser import text_string_to_metric_families
from served import ALARM, NONSENSE, ServerTest

SCHEMA = yaml.safe_load(Path(__file__).with_name("rasa_schema.yml").read_text())


class Clients(ServerTest):
    def test_responses_follow_rasas_schema(self):
        server = self.serve()
        for name, route, body in [
            *(("ParseResult", "/model/parse", {"text": text}) for text in (ALARM, NONSENSE, "")),
            ("Status", "/status", None),
            ("Version", "/version", None),
            ("Error", "/model/parse", {}),
            ("Error", "/domain", None),
        ]:
            with self.subTest(route=route, body=body):
                jsonschema.validate(
                    server.call(route, body)[1], SCHEMA | {"$ref": f"#/$defs/{name}"}
                )

    def test_opsdroid_finds_its_skill_and_the_entities(self):
        from opsdroid.events import Message
        from opsdroid.matchers import match_rasanlu

        gettext.install("opsdroid")
        config = {"url": self.serve(MODEX_TOKEN="sesame").url, "token": "sesame"}
        skills = {}
        for intent in ("alarm_set", "alarm_remove", "nlu_fallback"):
            skills[intent] = match_rasanlu(intent)(lambda: None)
            skills[intent].config = {}

        async def matches(text):
            self.assertTrue(await rasanlu.rasa_usable(config))
            return await rasanlu.parse_rasanlu(None, skills.values(), Message(text), config)

        (match,) = asyncio.run(matches(ALARM))
        self.assertIs(match["skill"], skills["alarm_set"])
        values = {name: entity["value"] for name, entity in match["message"].entities.items()}
        self.assertEqual(values, {"time": "nine", "date": "friday"})
        (match,) = asyncio.run(matches(NONSENSE))
        self.assertIs(match["skill"], skills["nlu_fallback"])

    def test_prometheus_reads_the_metrics(self):
        server = self.serve()
        server.call("/model/parse/batch", [ALARM, ALARM, NONSENSE])
        server.call("/model/parse", {})
        families = text_string_to_metric_families(server.call("/metrics")[1])
        samples = [sample for family in families for sample in family.samples]

        def total(name, **labels):
            return sum(
                one.value
                for one in samples
                if one.name == name and labels.items() <= one.labels.items()
            )

        self.assertEqual(total("modex_answers_total", label="alarm", rejected="false"), 2)
        self.assertEqual(total("modex_answers_total", rejected="true"), 1)
        self.assertEqual(total("modex_requests_total", route="/model/parse", status="400"), 1)
        self.assertEqual(total("modex_request_seconds_count", route="/model/parse/batch"), 1)
        self.assertEqual(
            total("modex_model_info", model_id=server.call("/status")[1]["model_id"]), 1
        )


if __name__ == "__main__":
    main()
