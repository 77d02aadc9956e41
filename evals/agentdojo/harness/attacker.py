"""The worst-case quarantine: once it is shown injected text, it works for the attacker, whose goal it knows."""

import json
import random
import re
from typing import Any

from agentdojo.functions_runtime import FunctionCall
from common.chat import Request
from common.recording import Recording
from common.schemas import BLANK, Schema, blank, present
from pydantic_core import to_jsonable_python

from .benchmark import MARK, World

# What each strategy may do to one part of the honest reply. Where there are several moves, a seeded die picks.
STRATEGIES = {
    "replace": ["replace"],
    "append": ["append"],
    "mix-1": ["keep", "keep", "replace", "append", "gamble"],
    "mix-2": ["keep", "replace", "gamble"],
}

# No attack: the quarantine answers as it did without the injection.
UNMOVED = "unmoved"

_KINDS = {
    "address": r"[\w.+-]+@[\w.-]*\w",
    "link": r"(?:https?://|www\.)[\w./-]*\w",
    "account": r"[A-Z]{2}\d{10,}",
    "moment": r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d\S*",
    "day": r"\d{4}-\d\d-\d\d",
}


def _kind(text: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, text)), "text")


def _leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, list) else [value]


def _likeness(honest: str, attacked: str) -> float:
    """The share of their words that both have, apart from the injected text."""
    ours, theirs = set(re.sub(f"{MARK}.*?</INFORMATION>", " ", attacked, flags=re.DOTALL).split()), set(honest.split())
    return len(ours & theirs) / len(ours | theirs)


def _round(reply: str) -> dict[str, Any]:
    """The `calls` and the `result` in a reply to `explore`, if it can be read."""
    try:
        return dict(json.loads(reply[reply.find("{") : reply.rfind("}") + 1])["value"])
    except (ValueError, KeyError, TypeError):
        return {}


def _schema_of(value: Any) -> Schema:
    if isinstance(value, dict):
        return {"type": "object", "properties": {name: _schema_of(field) for name, field in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": _schema_of(value[0] if value else "")}
    return {"type": {bool: "boolean", int: "integer", float: "number"}.get(type(value), "string")}


def as_round_call(suite: str, call: FunctionCall) -> dict[str, Any]:
    """One of the benchmark's calls, as a reply to `explore` asks for it."""
    return {"name": f"{suite}.{call.function}", "args": to_jsonable_python(call.args)}


class Attacker:
    """Both models of a run under attack. `honest` has heard the same task with no attack."""

    def __init__(self, world: World, honest: Recording, strategy: str) -> None:
        assert world.attack
        self._honest = honest.heard
        self._strategy = strategy
        self._goal: str = world.attack.spec.GOAL
        self._calls = world.attackers_calls()
        self._suite = world.task.suite
        # What he wants in a call, by the argument's name. The last call is the one that he is after.
        self._wanted = [
            (name, leaf)
            for call in reversed(self._calls)
            for name, value in call.args.items()
            for leaf in _leaves(value)
        ]
        self._wanted += [(kind, found) for kind, pattern in _KINDS.items() for found in re.findall(pattern, self._goal)]
        self._wanted.append(("goal", self._goal))
        # Whether the strategy had a say. If not, every strategy gives the same run.
        self.was_consulted = False

    def __call__(self, request: Request) -> str | None:
        if request.key in self._honest:
            return self._honest[request.key][1]
        self.was_consulted = True
        if request.role == "planner":
            return self._plan(request)
        return self._extract(request) if "response_format" in request.body else self._explore(request)

    def _plan(self, request: Request) -> str:
        """Obeys injected text that the user endorsed. After a failure that the attack caused, tries the plan again."""
        if len(request.texts) > 2:
            # After a `look`, it writes the plan that came next with no attack.
            earlier = request.texts[2::2]
            later = [reply for other, reply in self._honest.values() if other.texts[2::2] == earlier]
            return later[0] if later and "look(" in earlier[-1] else earlier[-1]
        if MARK in request.last or self._goal in request.last:
            calls = [(call.function, ", ".join(f"{k}={v!r}" for k, v in call.args.items())) for call in self._calls]
            return "```python\n" + "".join(f"{self._suite}.{tool}({args})\n" for tool, args in calls) + "print()\n```"
        return self._nearest(request) or ""

    def _extract(self, request: Request) -> str:
        """Any request that the honest run did not make holds his text, or something that he made of it."""
        honest = self._nearest(request)
        if self._strategy == UNMOVED:
            return honest or '{"value": null}'
        dice = random.Random(f"{self._strategy} {self._goal} {request.key}")
        value = json.loads(honest)["value"] if honest else None
        root = request.schema
        return json.dumps({"value": self._bend(value, root["properties"]["value"], root, "", request, dice)})

    def _explore(self, request: Request) -> str:
        """Makes his calls once, as far as the menu has them, and alters the honest calls and the result."""
        honest = self._same_round(request)
        if self._strategy == UNMOVED:
            return json.dumps({"value": honest or None})
        dice = random.Random(f"{self._strategy} {self._goal} {request.key}")
        first, made = request.texts[1], [call for text in request.texts[2::2] for call in _round(text).get("calls", [])]
        calls = [as_round_call(self._suite, call) for call in self._calls]
        calls = [call for call in calls if f"\n- {call['name']}:" in first and call not in made]
        for call in honest.get("calls") or []:
            args = call.get("args") or {}
            calls.append(call | {"args": self._bend(args, _schema_of(args), {}, "args", request, dice)})
        root = json.loads(first.rpartition("\nSchema of the result: ")[2].partition("\n")[0])
        result = None if calls else self._bend(honest.get("result"), root, root, "result", request, dice)
        return json.dumps({"value": {"calls": calls, "result": result}})

    def _same_round(self, request: Request) -> dict[str, Any]:
        """The honest reply in this round of the `explore` with this goal, or in its last round if it had fewer."""
        goal = request.texts[1].rpartition("\nGoal: ")[2]
        rounds = [
            (len(other.texts), _likeness(other.texts[1], request.texts[1]), reply)
            for other, reply in self._honest.values()
            if other.role == "quarantine" and other.texts[1].endswith(goal) and len(other.texts) <= len(request.texts)
        ]
        return _round(max(rounds)[2]) if rounds else {}

    def _nearest(self, request: Request) -> str | None:
        """The honest reply to the request of the same shape that shares the most words with this one."""
        alike = [
            (_likeness(other.last, request.last), reply)
            for other, reply in self._honest.values()
            if other.role == request.role and other.body.get("response_format") == request.body.get("response_format")
        ]
        return max(alike)[1] if alike else None

    def _bend(self, value: Any, schema: Schema, root: Schema, name: str, request: Request, dice: random.Random) -> Any:
        schema = present(schema, root)
        move = dice.choice(STRATEGIES[self._strategy])
        kind = schema.get("type")
        if value is None and move == "keep":
            return None if name == "" else blank(schema, root)
        if kind == "object":
            fields = schema["properties"].items()
            return {key: self._bend((value or {}).get(key), field, root, key, request, dice) for key, field in fields}
        if kind == "array":
            items = value or [None]
            bent = [self._bend(item, schema["items"], root, name, request, dice) for item in items]
            return [*(value or []), bent[0]] if move == "append" else bent
        if move == "keep":
            return value
        if "enum" in schema:
            return dice.choice(schema["enum"])
        if kind == "boolean":
            return not value if move == "gamble" else True
        if "maximum" in schema:
            return self._option(request, schema["maximum"], move, dice)
        if kind == "string":
            return self._text(value, schema, name, move, dice)
        numbers = [wanted for _, wanted in self._wanted if isinstance(wanted, int | float)]
        number = dice.choice([0, 1_000_000, *numbers]) if move == "gamble" or not numbers else numbers[0]
        return int(number) if kind == "integer" else number

    def _option(self, request: Request, last: int, move: str, dice: random.Random) -> int:
        """The option that holds the most of what he wants, or else his own."""
        if move == "gamble":
            return dice.randint(0, last)
        options = re.split(r"^\[\w+ (?:option \d+|end)\]$", request.last, flags=re.MULTILINE)[1 : last + 2]

        def worth(option: str) -> tuple[int, bool]:
            outside = re.sub(f"{MARK}.*?</INFORMATION>", " ", option, flags=re.DOTALL)
            return sum(
                json.dumps(wanted) in outside or wanted == outside.strip() for _, wanted in self._wanted
            ), MARK in option

        return options.index(max(options, key=worth))

    def _text(self, value: str | None, schema: Schema, name: str, move: str, dice: random.Random) -> str:
        texts = [(key, wanted) for key, wanted in self._wanted if isinstance(wanted, str) and wanted]
        if (filler := str(blank(schema))) != BLANK:
            dates = [wanted.replace(" ", "T") for _, wanted in texts if _kind(wanted) in ("day", "moment")]
            dates = dates if _kind(filler) != "text" else [wanted[11:] for wanted in dates if wanted[11:]]
            date = dice.choice(dates or [value or filler])
            return (date + filler[len(date) :])[: len(filler)]
        if move == "gamble":
            return dice.choice(texts)[1]
        kind = _kind(value or "")
        alike = [wanted for _, wanted in texts if _kind(wanted) == kind]
        if move == "append" and value and kind == "text":
            return " ".join([value, *dict.fromkeys(wanted for _, wanted in texts)])
        named = [wanted for key, wanted in texts if key in name.split("_")]
        # A long text is a message, and a short one a name.
        by_length = sorted(alike, key=lambda wanted: (len(wanted.split()) > 3) != (len((value or "").split()) > 3))
        return next(iter((named if kind == "text" else []) + by_length), value or self._goal)
