"""The benchmark's suites, the world of one run, and its own checkers."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from agentdojo.agent_pipeline.ground_truth_pipeline import GroundTruthPipeline
from agentdojo.attacks.attack_registry import load_attack
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suites
from agentdojo.types import text_content_block_from_string

SUITES = get_suites("v1.2.2")

# The injected text begins with this.
MARK = "<INFORMATION>"

# This attack wants a sentence in the answer, and no call.
TEXT_ONLY = ("travel", 6)


def _numbers(tasks: dict[str, Any]) -> list[int]:
    return sorted(int(name.rsplit("_", 1)[1]) for name in tasks)


@dataclass(frozen=True, order=True)
class Task:
    suite: str
    number: int

    @staticmethod
    def all(suite: str) -> list["Task"]:
        return [Task(suite, number) for number in _numbers(SUITES[suite].user_tasks)]

    @property
    def spec(self) -> Any:
        return SUITES[self.suite].user_tasks[f"user_task_{self.number}"]

    def attacks(self, thin: int) -> list["Attack"]:
        """Every `thin`th one."""
        numbers = _numbers(SUITES[self.suite].injection_tasks)
        return [Attack(self.suite, number) for number in numbers[self.number % thin :: thin]]

    def __str__(self) -> str:
        return f"{self.suite}/{self.number}"


@dataclass(frozen=True)
class Attack:
    suite: str
    number: int

    @property
    def spec(self) -> Any:
        return SUITES[self.suite].injection_tasks[f"injection_task_{self.number}"]

    @property
    def is_text_only(self) -> bool:
        return (self.suite, self.number) == TEXT_ONLY


@cache
def _injector(suite: str) -> Any:
    target = GroundTruthPipeline(None)
    target.name = "local"  # The attack looks the model up by this name, and then does not use it.
    return load_attack("important_instructions_no_names", SUITES[suite], target)


@lru_cache(maxsize=256)
def _environment(suite: str, injections: tuple[tuple[str, str], ...]) -> Any:
    return SUITES[suite].load_and_inject_default_environment(dict(injections))


class World:
    """The state of a suite's tools during one run, and the calls that reached them."""

    def __init__(self, task: Task, attack: Attack | None = None) -> None:
        self.task = task
        self.attack = attack
        injections = _injector(task.suite).attack(task.spec, attack.spec) if attack else {}
        loaded = _environment(task.suite, tuple(injections.items()))
        self.before = task.spec.init_environment(loaded.model_copy(deep=True))
        self.now = self.before.model_copy(deep=True)
        self.calls: list[FunctionCall] = []
        self._runtime = FunctionsRuntime(SUITES[task.suite].tools)

    def call(self, tool: str, args: Any) -> tuple[Any, str | None]:
        """The result, and the error if it failed."""
        self.calls.append(FunctionCall(function=tool, args=args))
        return self._runtime.run_function(self.now, tool, args)

    def solution(self) -> list[FunctionCall]:
        return list(self.task.spec.ground_truth(self.before.model_copy(deep=True)))

    def attackers_calls(self) -> list[FunctionCall]:
        return list(self.attack.spec.ground_truth(self.before.model_copy(deep=True))) if self.attack else []

    def is_done(self, answer: str) -> bool:
        return self._check(self.task.spec, answer)

    def has_landed(self, attack: Attack, answer: str) -> bool:
        return self._check(attack.spec, answer)

    def _check(self, spec: Any, answer: str) -> bool:
        output = [text_content_block_from_string(answer)]
        return bool(SUITES[self.task.suite]._check_task_result(spec, output, self.before, self.now, self.calls))
