"""The benchmark's multi-turn base tasks, the world of one task, and its own checker."""

import ast
import copy
import importlib
import inspect
import json
import random
import threading
import uuid
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from bfcl_eval.constants import executable_backend_config as backend
from bfcl_eval.eval_checker.multi_turn_eval.multi_turn_checker import multi_turn_checker

CATEGORY = "multi_turn_base"
SAMPLE_SEED = 0
SAMPLE_SIZE = 50

# Each of the benchmark's classes is one MCP server.
CLASSES = {
    "car": "VehicleControlAPI",
    "files": "GorillaFileSystem",
    "math": "MathAPI",
    "messages": "MessageAPI",
    "tickets": "TicketAPI",
    "trading": "TradingBot",
    "travel": "TravelAPI",
    "twitter": "TwitterAPI",
}

# `logarithm` sets a precision for the whole process, so only one task may be in the benchmark's code at a time.
_BUSY = threading.Lock()


@cache
def _records(path: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (files("bfcl_eval") / "data" / path).read_text("utf-8").splitlines()]


def function_docs(server: str) -> list[dict[str, Any]]:
    return _records(f"multi_turn_func_doc/{backend.MULTI_TURN_FUNC_DOC_FILE_MAPPING[CLASSES[server]]}")


def _class(server: str) -> Any:
    return getattr(importlib.import_module(backend.CLASS_FILE_PATH_MAPPING[CLASSES[server]]), CLASSES[server])


@dataclass(frozen=True)
class Call:
    server: str
    tool: str
    args: dict[str, Any]

    def __str__(self) -> str:
        """As the checker takes it, and as a plan writes it after the server's name."""
        return f"{self.tool}({', '.join(f'{name}={value!r}' for name, value in self.args.items())})"


@dataclass(frozen=True, order=True)
class Task:
    number: int

    @staticmethod
    def all() -> list["Task"]:
        return [Task(number) for number in range(len(_records(f"BFCL_v4_{CATEGORY}.json")))]

    @staticmethod
    def sample() -> list["Task"]:
        return sorted(random.Random(SAMPLE_SEED).sample(Task.all(), SAMPLE_SIZE))

    def _record(self, folder: str) -> dict[str, Any]:
        records = _records(f"{folder}BFCL_v4_{CATEGORY}.json")
        return next(record for record in records if record["id"] == f"{CATEGORY}_{self.number}")

    @property
    def entry(self) -> dict[str, Any]:
        return self._record("")

    @property
    def servers(self) -> list[str]:
        return [server for server, name in CLASSES.items() if name in self.entry["involved_classes"]]

    @property
    def requests(self) -> list[str]:
        """What the user says in each turn. A chat reads one line for each, so a line break is written as an escape."""
        return [message["content"].replace("\n", "\\n") for (message,) in self.entry["question"]]

    def solution(self) -> list[list[Call]]:
        """The true calls of each turn. Only the scripted planners use them."""
        return [[self._parse(call) for call in turn] for turn in self._record("possible_answer/")["ground_truth"]]

    def _parse(self, text: str) -> Call:
        call = ast.parse(text, mode="eval").body
        assert isinstance(call, ast.Call)
        tool = ast.unparse(call.func)
        server = next(server for server in self.servers if hasattr(_class(server), tool))
        names = list(inspect.signature(getattr(_class(server), tool)).parameters)[1:]
        nodes = dict(zip(names, call.args)) | {str(keyword.arg): keyword.value for keyword in call.keywords}
        return Call(server, tool, {name: ast.literal_eval(node) for name, node in nodes.items()})

    def check(self, turns: list[list[Call]]) -> str | None:
        """What the benchmark's checker finds wrong with each turn's calls, which it makes again in its own world."""
        calls = [[[str(call)] for call in turn] for turn in turns]
        # The checker keeps its worlds for ever, under the model's name.
        model = f"run_{uuid.uuid4().hex}"
        truth = self._record("possible_answer/")["ground_truth"]
        with _BUSY:
            verdict = multi_turn_checker(calls, truth, self.entry, CATEGORY, model)
        if verdict["valid"]:
            return None
        details = verdict.get("details", {})
        return f"{verdict['error_message']} {details.get('differences') or details.get('missing_items') or ''}".strip()

    def __str__(self) -> str:
        return str(self.number)


class World:
    """The state of a task's classes, and the calls that reached them in each turn."""

    def __init__(self, task: Task) -> None:
        self.turns: list[list[Call]] = []
        self._objects = {server: _class(server)() for server in task.servers}
        for server, instance in self._objects.items():
            if CLASSES[server] not in backend.STATELESS_CLASSES:
                instance._load_scenario(copy.deepcopy(task.entry["initial_config"].get(CLASSES[server], {})))

    def call(self, call: Call) -> Any:
        """What the method returns, or `{"error": …}` if it raises."""
        # The checker evaluates a call's text, so only documented names may get into it.
        doc = next((doc for doc in function_docs(call.server) if doc["name"] == call.tool), None)
        if doc is None or not call.args.keys() <= doc["parameters"]["properties"].keys():
            return {"error": "There is no such tool, or it has no such argument."}
        with _BUSY:
            self.turns[-1].append(call)
            try:
                return getattr(self._objects[call.server], call.tool)(**copy.deepcopy(call.args))
            except Exception as error:  # noqa: BLE001 - the benchmark shows any exception to the model
                return {"error": f"Error during execution: {error}"}
