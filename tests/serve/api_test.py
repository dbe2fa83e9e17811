"""What `modex serve` answers, what it refuses, and how it takes another model."""

import contextlib
import json
import random
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from program import MODEX, json_lines, main
from served import ALARM, FIRST, INT8, NONSENSE, PAIRS, UPDATED, ServerTest

from server import wait_until

TEXTS = [ALARM, "🙂 add milk to my shopping list", 'a "quoted"\ttext \\', "", "play jazz " * 900]
SNOOZE = "snooze until seven"


class Answers(ServerTest):
    def test_are_those_of_predict_alone_or_in_a_batch(self):
        for model in (FIRST, INT8):
            server = self.serve(model, "--threshold", "0")
            piped = self.modex("predict", model, "--top-k", "10", "--threshold", "0", lines=TEXTS)
            answers = [self.parse(server, text) for text in TEXTS]
            self.assertEqual(server.call("/model/parse/batch", TEXTS), (200, answers))
            objects = [{"text": text, "message_id": "1"} for text in TEXTS]
            self.assertEqual(server.call("/model/parse/batch", objects), (200, answers))
            self.assertEqual([one["value"] for one in answers[0]["entities"]], ["nine", "friday"])
            for answer in answers:
                for entity in answer["entities"]:
                    self.assertEqual(entity.pop("confidence_entity"), entity["confidence"])
                    self.assertEqual(entity.pop("extractor"), "modex")
            self.assertEqual(answers, json_lines(piped))
            self.assertEqual(server.call("/status")[1]["int8"], model == INT8)
        self.assertEqual(server.call("/model/parse/batch", []), (200, []))

    def test_do_not_depend_on_the_batch_even_in_the_last_digit(self):
        # Made-up words, since a confidence near 0 or 1 hides a difference.
        chooser = random.Random(1)
        texts = ["".join(chooser.choices("aeioulnrstmdp    ", k=80)) for _ in range(1000)]
        server = self.serve()
        _, answers = server.call("/model/parse/batch", texts)
        for text, answer in zip(texts, answers, strict=True):
            self.assertEqual(self.parse(server, text), answer)

    def test_a_rejected_text_falls_back_with_the_best_guess_in_the_ranking(self):
        guess = json.loads(self.modex("predict", FIRST, lines=[NONSENSE]))
        self.assertTrue(guess["out_of_domain"])
        answer = self.parse(self.serve(), NONSENSE)
        self.assertEqual(answer["intent"]["name"], "nlu_fallback")
        self.assertEqual(answer["intent_ranking"][:2], [answer["intent"], guess["intent"]])

    def test_pairs(self):
        pairs = [("Kim managed to leave", "Kim left"), ("Lee failed to win", "Lee won")]
        piped = json_lines(self.modex("predict", PAIRS, lines=map("\t".join, pairs)))
        bodies = [{"premise": premise, "hypothesis": other} for premise, other in pairs]
        server = self.serve(PAIRS)
        self.assertEqual(server.call("/model/parse/batch", bodies), (200, piped))
        self.assertEqual(server.call("/model/parse", bodies[0])[1]["label"], piped[0]["label"])
        status, error = server.call("/model/parse", {"text": ALARM})
        self.assertEqual(status, 400)
        self.assertIn("'premise' is missing", error["message"])

    def test_neither_serve_nor_predict_starts_mpi(self):
        self.environment["OMPI_MCA_op"] = "absent"  # Open MPI cannot start with this.
        doctor = subprocess.run(
            [MODEX, "doctor"], env=self.environment, capture_output=True, check=False
        )
        self.assertNotEqual(doctor.returncode, 0)
        piped = json.loads(self.modex("predict", FIRST, lines=[ALARM]))
        self.assertEqual(self.parse(self.serve(), ALARM)["intent"], piped["intent"])


class Refusals(ServerTest):
    def refused_start(self, *arguments):
        result = subprocess.run(
            [MODEX, "serve", *arguments], capture_output=True, text=True, timeout=60, check=False
        )
        self.assertEqual(result.returncode, 2, result.stderr)
        return result.stderr

    def test_bad_requests_get_their_reason_and_no_text_is_logged(self):
        server = self.serve()
        for route, body, status, reason in [
            ("/model/parse", b'{"text": "secret', 400, "not JSON"),
            ("/model/parse", b'{"text": "secret\xff"}', 400, "UTF-8"),
            ("/model/parse", b'{"text": "secret\\ud800"}', 400, "not JSON"),
            ("/model/parse", b"", 400, "not JSON"),
            ("/model/parse", {"text": 7}, 400, "'text' is missing, or is not a string"),
            ("/model/parse", ["secret"], 400, "'text' is missing"),
            ("/model/parse", b"[" * 100_000, 413, "64"),
            ("/model/parse", {"text": "secret", "x": [{}] * 10_000}, 413, "10000"),
            ("/model/parse", {"text": "secret " * 1429}, 413, "10000 characters"),
            ("/model/parse?emulation_mode=WIT", {"text": "secret"}, 400, "emulation_mode"),
            ("/model/parse/batch", {"text": "secret"}, 400, "array"),
            ("/model/parse/batch", ["secret", None], 400, "item 1"),
            ("/model/parse/batch", ["secret"] * 1001, 413, "1000"),
            ("/model/parse", None, 404, "no such route"),
            ("/model", {"model_file": str(UPDATED)}, 404, "no such route"),
            ("/../manifest.json", None, 404, "no such route"),
        ]:
            with self.subTest(route=route, reason=reason):
                given, error = server.call(route, body)
                self.assertEqual((given, error["code"]), (status, status), error)
                self.assertIn(reason, error["message"])
        self.assertTrue(self.parse(server, "é" * 10_000)["text"])
        self.parse(server, "my secret")
        self.assertNotIn("secret", server.log() + server.call("/metrics")[1])

    def test_a_large_body_is_refused_before_it_is_sent(self):
        server = self.serve()
        for expect in ({}, {"Expect": "100-continue"}):
            status, error = server.call(
                "/model/parse", b"", **{"Content-Length": str(2**20 + 1)}, **expect
            )
            self.assertEqual(status, 413)
            self.assertIn("1048576 bytes", error["message"])

    def test_a_client_that_sends_it_anyway_still_reads_why(self):
        self.assertEqual(self.serve().call("/model/parse", b" " * 2**26)[0], 413)

    def test_a_post_that_announces_no_body_has_none(self):
        with socket.create_connection(("127.0.0.1", self.serve().port), timeout=60) as client:
            client.sendall(b"POST /model/parse HTTP/1.1\r\nHost: LocalHost\r\n\r\n")
            self.assertIn(b" 400 ", client.recv(100))

    def test_a_body_in_chunks_is_refused_once_it_passes_the_limit(self):
        server = self.serve()
        for spaces, status in ((10, 200), (2**20, 413)):
            with contextlib.closing(server.connect()) as connection:
                connection.request("POST", "/model/parse", iter([b'{"text": "a"}', b" " * spaces]))
                self.assertEqual(connection.getresponse().status, status)

    def test_a_header_with_no_end_is_cut_off(self):
        server = self.serve()
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as client:
            client.sendall(b"GET /status HTTP/1.1\r\nX: " + b"a" * 2**16)
            self.assertIn(b" 400 ", client.recv(100))
        self.assertEqual(server.call("/status")[0], 200)

    def test_it_listens_on_loopback_and_elsewhere_only_with_a_token(self):
        server = self.serve()
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        own = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{server.port:04X}")]
        self.assertEqual(own, [f"0100007F:{server.port:04X}"])
        self.assertEqual(server.call("/status", Host="bot.example")[0], 403)
        # No model is there, so nothing would listen even if the check were lost.
        self.assertIn("MODEX_TOKEN", self.refused_start(self.folder, "--host", "0.0.0.0"))
        self.assertIn("already in use", self.refused_start(FIRST, "--port", str(server.port)))

    def test_a_token_guards_all_that_tells_of_the_model(self):
        server = self.serve(MODEX_TOKEN="open sesame")
        routes = {"/model/parse": {"text": ALARM}, "/model/parse/batch": [ALARM]}
        for route, body in (routes | {"/status": None, "/metrics": None}).items():
            for query in ("", "?token=", "?token=open", "?token=open%20sesame2"):
                self.assertEqual(server.call(route + query, body)[0], 401)
            self.assertEqual(server.call(route + "?token=open%20sesame", body)[0], 200)
            headers = {"Authorization": "Bearer open sesame", "Host": "bot.example"}
            self.assertEqual(server.call(route, body, **headers)[0], 200)
        self.assertEqual(server.call("/version")[0], 200)
        self.assertNotIn("sesame", server.log())


class Swaps(ServerTest):
    def test_only_what_changed_is_loaded(self):
        server = self.serve()
        before = server.call("/status")[1]["model_id"]
        self.assertNotEqual(self.parse(server, SNOOZE)["intent"]["name"], "alarm_snooze")
        server.swap(UPDATED)
        self.assertNotEqual(server.call("/status")[1]["model_id"], before)
        self.assertEqual(self.parse(server, SNOOZE)["intent"]["name"], "alarm_snooze")
        fresh = self.serve(UPDATED)
        self.assertEqual(*(one.call("/model/parse/batch", TEXTS) for one in (server, fresh)))
        # The router, and the domain's expert and heads.
        self.assertEqual(server.wait_for(r"loaded (\d+) of its"), "3")

    def test_a_call_to_reload_during_the_start_waits(self):
        def blocks_it():
            status = Path(f"/proc/{process.pid}/status").read_text().split()
            return int(status[status.index("SigBlk:") + 1], 16) & 1 << (signal.SIGHUP - 1)

        command = [MODEX, "serve", FIRST, "--port", "0"]
        process = self.enterContext(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        self.addCleanup(process.kill)
        wait_until(blocks_it, "the program to start")
        process.send_signal(signal.SIGHUP)
        self.assertTrue(any("the same model as before" in line for line in process.stderr))

    def test_a_damaged_model_is_refused_and_the_old_one_needs_no_files(self):
        served = shutil.copytree(FIRST, self.folder / "served")
        server = self.serve(served)
        before = server.call("/status"), server.call("/model/parse/batch", TEXTS)
        shutil.rmtree(served)
        for number, file in enumerate(("expert.alarm.0", "expert.music.0", "embeddings")):
            damaged = shutil.copytree(UPDATED, self.folder / f"damaged-{number}")
            weights = damaged / f"units/{file}.safetensors"
            weights.write_bytes(weights.read_bytes()[:-1] + b"\x55")
            server.swap(damaged)
            self.assertIn(file, server.wait_for("keeping the model.*"))
        server.swap(self.folder / "absent")
        server.swap(PAIRS)
        self.assertEqual(server.metric('modex_reloads_total{result="refused"}'), 5)
        self.assertEqual((server.call("/status"), server.call("/model/parse/batch", TEXTS)), before)
        server.swap(INT8)
        self.assertTrue(server.call("/status")[1]["int8"])


if __name__ == "__main__":
    main()
