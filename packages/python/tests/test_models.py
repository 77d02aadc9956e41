"""Testing with no key: scripts, recordings and snapshots. And a provider's model, against a mock on loopback."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import pytest
from bactrian import Agent, BactrianError, ModelRequest, ModelSettings, Record, Replay
from bactrian.testing import Scripted
from support import REPLY, office
from syrupy.assertion import SnapshotAssertion


@pytest.fixture
def provider(monkeypatch: pytest.MonkeyPatch) -> Iterator[ModelSettings]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            choice = {"message": {"role": "assistant", "content": REPLY}, "finish_reason": "stop"}
            body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 9000, "completion_tokens": 30}})
            self.send_response(200 if self.headers["Authorization"] == "Bearer made-up" else 401)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    monkeypatch.setenv("TEST_KEY", "made-up")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield {"model": "large", "base_url": f"http://127.0.0.1:{server.server_port}/v1", "api_key_env": "TEST_KEY"}
        server.shutdown()


def test_a_providers_model_is_recorded_and_replayed_with_no_key(
    provider: ModelSettings, folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    live = office(Record(provider, folder / "tape.json"))[0].run_sync("Reply to all")
    assert (live.output, live.usage.input) == ("sent", 9000)
    monkeypatch.delenv("TEST_KEY")
    agent, sent = office(Replay("tape.json"))
    assert agent.run_sync("Reply to all").output == "sent" and len(sent) == 2
    with pytest.raises(BactrianError, match="record it again"):
        agent.run_sync("Reply to nobody")


def test_a_function_can_be_recorded_too() -> None:
    Agent(Record(Scripted("print(7)"), "tape.json")).plan_sync("Count")
    assert Agent(Replay("tape.json")).run_sync("Count").output == "7"


def test_a_plan_suits_a_snapshot(snapshot: SnapshotAssertion) -> None:
    plan = office(Scripted(REPLY))[0].plan_sync("Reply to all")
    assert str(plan) == snapshot
    assert str(office()[0].load_sync(f"# A comment\n\n{REPLY}")) == str(plan)


def test_the_quarantine_gets_the_data_and_a_schema_and_not_the_request() -> None:
    asked: list[ModelRequest] = []

    async def quarantine(request: ModelRequest) -> str:
        asked.append(request)
        return '{"value": 3}'

    agent = Agent(Scripted('print(extract("How many?", text, int))'), quarantine=quarantine)
    assert agent.run_sync("Count my pears", inputs={"text": "three of them"}).output == "3"
    assert "three of them" in asked[0].messages[-1].content and "pears" not in str(asked)
    assert asked[0].schema and "value" in asked[0].schema["properties"]


def test_a_script_that_runs_out_says_so() -> None:
    with pytest.raises(BactrianError, match="no reply to request 2"):
        Agent(Scripted("undefined()")).run_sync("Do it")
