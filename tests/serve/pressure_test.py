"""`modex serve` with many clients, too many, slow ones, and a signal to stop."""

import asyncio
import contextlib
import http.client
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from program import ROOT, main
from served import ALARM, FIRST, INT8, UPDATED, ServerTest

from load import run_load
from server import wait_until

ROWS = (ROOT / "examples/assistant.jsonl").read_text(encoding="utf-8").splitlines()
TEXTS = [json.loads(row)["utt"] for row in ROWS[::10]]
HEAVY = ["play some jazz in the kitchen " * 30] * 1000
HEAD = b"POST /model/parse HTTP/1.1\r\nHost: localhost\r\nContent-Length: 13\r\n\r\n"
BODY = b'{"text": "a"}'


def status_from(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    response.read()
    return response.status


class Pressure(ServerTest):
    def client(self, server, sent=b""):
        client = self.enterContext(socket.create_connection(("127.0.0.1", server.port), timeout=60))
        client.sendall(sent)
        return client

    def busy(self, server):
        """Returns the future of a long request, once the server is working on it."""
        pool = self.enterContext(ThreadPoolExecutor())
        heavy = pool.submit(server.call, "/model/parse/batch", HEAVY)
        wait_until(lambda: server.metric("modex_queue_length"), "the queue to fill")
        return heavy

    def test_each_answer_is_wholly_one_models_across_ten_swaps(self):
        server = self.serve(FIRST, "--threads", "2")
        outcome = asyncio.run(run_load(server, [FIRST, UPDATED, INT8], TEXTS, 64, 10, 4))
        self.assertEqual(outcome.failures, [])
        self.assertEqual(set(outcome.answers), {0, 1, 2})
        self.assertEqual(server.metric('modex_reloads_total{result="refused"}'), 0)
        self.assertLess(outcome.megabytes[-1], 1.1 * max(outcome.megabytes[:3]))
        batches = server.metric("modex_batch_size_count")
        self.assertGreater(batches, server.metric('modex_batch_size_bucket{le="1"}'))

    def test_a_full_queue_gives_503_and_recovers(self):
        server = self.serve(FIRST, "--threads", "1", "--max-queue", "1000")
        heavy = self.busy(server)
        with contextlib.closing(server.connect()) as connection:
            connection.request("POST", "/model/parse/batch", json.dumps([ALARM] * 1000))
            response = connection.getresponse()
            self.assertEqual((response.status, response.getheader("Retry-After")), (503, "1"))
            self.assertIn("overloaded", json.load(response)["message"])
        self.assertEqual(heavy.result()[0], 200)
        self.assertEqual(server.call("/model/parse/batch", [ALARM] * 1000)[0], 200)

    def test_a_large_request_does_not_hold_up_a_small_one(self):
        server = self.serve(FIRST, "--threads", "1")
        heavy = self.busy(server)
        self.parse(server, ALARM)
        self.assertGreater(server.metric("modex_queue_length"), 0)
        self.assertEqual(len(heavy.result()[1]), len(HEAVY))

    def test_slow_silent_and_half_closed_clients_starve_nobody(self):
        server = self.serve(FIRST, "--threads", "1", "--max-connections", "8")
        stalled = []
        for sent in [b"", HEAD[:20], HEAD, HEAD + BODY[:5]] * 10:
            stalled.append(self.client(server, sent))
            self.assertEqual(self.parse(server, ALARM)["intent"]["name"], "alarm_set")
        self.assertLessEqual(server.metric("modex_connections"), 8)
        self.assertEqual([status_from(client) for client in stalled[:4]], [503] * 4)

        half_closed = self.client(server, HEAD + BODY)
        half_closed.shutdown(socket.SHUT_WR)
        self.assertEqual(status_from(half_closed), 200)

    def test_a_request_that_trickles_or_a_response_that_is_not_read_ends_at_the_deadline(self):
        server = self.serve()
        # More than the sockets' buffers take.
        body = json.dumps(["\x01" * 170] * 1000).encode()
        request = b"POST /model/parse/batch HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(body)
        deaf = self.client(server)
        deaf.settimeout(2)
        with contextlib.suppress(TimeoutError):
            deaf.sendall((request + body) * 30)
        trickling = self.client(server, HEAD)
        for byte in BODY[:8]:
            time.sleep(1)
            trickling.sendall(bytes([byte]))
            self.parse(server, ALARM)
        self.assertEqual(status_from(trickling), 408)
        wait_until(lambda: server.metric("modex_connections") == 1, "only this connection")

    def test_term_finishes_the_requests_under_way(self):
        server = self.serve(FIRST, "--threads", "1")
        idle, arriving = self.client(server), self.client(server, HEAD)
        heavy = self.busy(server)
        server.process.terminate()
        server.wait_for("stopping")
        arriving.sendall(BODY)
        self.assertEqual(status_from(arriving), 200)
        status, answers = heavy.result()
        self.assertEqual((status, len(answers)), (200, len(HEAVY)))
        self.assertEqual(server.process.wait(60), 0)
        self.assertEqual(idle.recv(1), b"")


if __name__ == "__main__":
    main()
