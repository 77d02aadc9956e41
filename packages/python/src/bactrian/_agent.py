"""The agent."""

import asyncio
import os
import secrets
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar, Unpack, overload

from typing_extensions import TypeForm

from ._connection import Connection
from ._exchange import Exchange
from ._models import Model, Models
from ._options import ResumeOptions, RunOptions, SayOptions, Settings, check_names, for_binary
from ._outcome import Decision, Outcome, T
from ._plan import Plan
from ._reports import Audit, Page, Pause, RunSummary
from ._stream import RunStream, sent_form
from ._tools import Tool, ToolOptions

Function = TypeVar("Function", bound=Callable[..., Any])
Path = str | os.PathLike[str]
IN_MEMORY = ":memory:"

_lock = threading.Lock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


class Agent:
    """Plans requests and carries them out, in a `bactrian` process that starts when it is first needed.

    Many runs can share an agent, from any thread or task. Each async method has a twin that ends in `_sync`.

    Args:
        model: The planner, such as `"openai:gpt-5"`. It reads the request and never any data.
        quarantine: The model that reads data, with no tools. The default is `model`.
        tools: Functions, or `Tool`s with contracts.
        config: A `bactrian.toml`, or `True` for the one that the command would use. It needs `bactrian pin`.
        journal: The file that keeps runs, or `":memory:"`. The default is the command's.
        policies: Cedar rules, by a name for their errors.
        settings: Keys of `bactrian.toml`, which take the place of the config's.
    """

    def __init__(
        self,
        model: Model | None = None,
        *,
        quarantine: Model | None = None,
        explorer: Model | None = None,
        detector: Model | None = None,
        critic: Model | None = None,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        config: Path | bool = False,
        journal: Path | None = None,
        policies: Mapping[str, str] | None = None,
        reuse_plans: bool = False,
        separate_stores: Iterable[str] = (),
        shared_stores: Iterable[str] = (),
        **settings: Unpack[Settings],
    ) -> None:
        self._models = Models()
        roles = {
            "planner": model,
            "quarantine": quarantine,
            "explorer": explorer,
            "detector": detector,
            "critic": critic,
        }
        for role, given in roles.items():
            if given is not None:
                self._models.add(role, given)
        sent: dict[str, Any] = {**settings, **self._models.tables}
        if isinstance(seconds := sent.get("limits", {}).get("tool_timeout"), int | float):
            sent["limits"] = {**sent["limits"], "tool_timeout": f"{round(seconds * 1000)}ms"}
        self._flags = [] if isinstance(config, bool) or config is None else ["--config", os.path.abspath(config)]
        setup = {
            "config": bool(config),
            "settings": sent,
            "policies": dict(policies or {}),
            "models": self._models.declarations,
            "journal": journal if journal is None or journal == IN_MEMORY else os.path.abspath(journal),
            "reuse_plans": reuse_plans,
            "separate_stores": list(separate_stores),
            "shared_stores": list(shared_stores),
        }
        self._setup = {key: value for key, value in setup.items() if value}
        self._tools: dict[str, Tool] = {}
        self._connection: Connection | None = None
        for tool in tools:
            tool = tool if isinstance(tool, Tool) else Tool(tool)
            if self._tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"two tools have the name `{tool.name}`; give one another with `name=`")

    @overload
    def tool(self, function: Function, /, **options: Unpack[ToolOptions]) -> Function: ...

    @overload
    def tool(self, /, **options: Unpack[ToolOptions]) -> Callable[[Function], Function]: ...

    def tool(self, function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
        """A decorator that adds a function as a tool, with a contract as its keyword arguments.

        It takes the place of a tool with the same name, as when a notebook's cell is run again.
        """

        def add(function: Function) -> Function:
            tool = Tool(function, **options)
            with _lock:
                self._tools = {**self._tools, tool.name: tool}
                if self._connection:
                    self._connection.retire()
            return function

        return add if function is None else add(function)

    async def run(
        self, request: str | Plan, *, output_type: TypeForm[T] | None = None, **options: Unpack[RunOptions]
    ) -> Outcome[T]:
        """Plans a request and carries it out, or carries out a plan.

        The planner obeys the request, so it must be the user's own words. Give all other text as `inputs`.
        """
        return await self.stream(request, output_type=output_type, **options)._wait()

    def run_sync(
        self, request: str | Plan, *, output_type: TypeForm[T] | None = None, **options: Unpack[RunOptions]
    ) -> Outcome[T]:
        """Like `run`. Ctrl-C cancels the run, which can then be resumed."""
        return self.stream(request, output_type=output_type, **options)._wait_sync()

    def stream(
        self, request: str | Plan, *, output_type: TypeForm[T] | None = None, **options: Unpack[RunOptions]
    ) -> RunStream[T]:
        """Like `run`, as a stream of events."""
        check_names(options, RunOptions)
        given: dict[str, Any] = {"output_type": output_type} if output_type else {}
        if not isinstance(request, Plan):
            job = {"request": request}
        elif request.handle is None:
            job = {"saved": request.frozen}
        else:
            job, given = {"planned": request.handle}, request._options | given
        given.update(options)
        is_declared = isinstance(request, Plan) and request.handle is None and request.result_schema is not None
        name = given.get("name")
        return RunStream(
            self._connect, _new_name() if name is None else name, job, given, given.get("output_type"), is_declared
        )

    async def resume(
        self,
        run: str,
        decisions: Iterable[Decision] = (),
        *,
        output_type: TypeForm[T] | None = None,
        **options: Unpack[ResumeOptions],
    ) -> Outcome[T]:
        """Goes on with a paused or interrupted run, in any process that has the same tools and journal."""
        return await self._resumption(run, decisions, output_type, options)._wait()

    def resume_sync(
        self,
        run: str,
        decisions: Iterable[Decision] = (),
        *,
        output_type: TypeForm[T] | None = None,
        **options: Unpack[ResumeOptions],
    ) -> Outcome[T]:
        return self._resumption(run, decisions, output_type, options)._wait_sync()

    def chat(self, name: str | None = None) -> "Chat":
        """Starts a conversation, or goes on with the run of this name."""
        return Chat(self, _new_name() if name is None else name)

    async def plan(self, request: str, *, output_type: Any = None, **options: Unpack[SayOptions]) -> Plan:
        """Has the planner write a plan, and calls no tool. `run` takes the plan, and remembers these options."""
        return _planned(await self._planning(request, output_type, options).wait(), output_type, options)

    def plan_sync(self, request: str, *, output_type: Any = None, **options: Unpack[SayOptions]) -> Plan:
        return _planned(self._planning(request, output_type, options).wait_sync(), output_type, options)

    async def load(self, text: str) -> Plan:
        """Compiles a saved plan: its source, or its frozen form. It counts as the user's own words."""
        return Plan.model_validate(await self._ask("load", text=text).wait())

    def load_sync(self, text: str) -> Plan:
        return Plan.model_validate(self._ask("load", text=text).wait_sync())

    async def audit(self, run: str) -> Audit:
        """What a run read, what it called, what left, and why."""
        return Audit.model_validate(await self._ask("audit", run=run).wait())

    def audit_sync(self, run: str) -> Audit:
        return Audit.model_validate(self._ask("audit", run=run).wait_sync())

    async def page(self, run: str) -> Page:
        """A run as one web page, which a notebook shows inline."""
        return Page.model_validate(await self._ask("page", run=run).wait())

    def page_sync(self, run: str) -> Page:
        return Page.model_validate(self._ask("page", run=run).wait_sync())

    async def runs(self) -> list[RunSummary]:
        """Every run in the journal, oldest first."""
        return [RunSummary.model_validate(run) for run in (await self._ask("runs").wait())["runs"]]

    def runs_sync(self) -> list[RunSummary]:
        return [RunSummary.model_validate(run) for run in self._ask("runs").wait_sync()["runs"]]

    async def pauses(self) -> list[Pause]:
        """Every run in the journal that waits for the user, with its questions."""
        return [Pause.model_validate(pause) for pause in (await self._ask("pauses").wait())["pauses"]]

    def pauses_sync(self) -> list[Pause]:
        return [Pause.model_validate(pause) for pause in self._ask("pauses").wait_sync()["pauses"]]

    def close(self) -> None:
        """Cancels the runs at work, and waits until the process and its servers have gone. A later call starts anew.

        The same happens when the program ends, so only one that makes many agents needs this.
        """
        if self._connection:
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def _resumption(
        self, run: str, decisions: Iterable[Decision], output_type: Any, options: ResumeOptions
    ) -> RunStream[Any]:
        check_names(options, ResumeOptions)
        job = {"resume": [sent_form(decision) for decision in decisions]}
        return RunStream(self._connect, run, job, options, output_type, has_result_type=True)

    def _planning(self, request: str, output_type: Any, options: SayOptions) -> Exchange:
        check_names(options, SayOptions)
        return self._ask("plan", request=request, options=for_binary(options, output_type))

    def _ask(self, method: str, **params: Any) -> Exchange:
        return Exchange(self._connect(), method, params)

    def _connect(self) -> Connection:
        with _lock:
            if self._connection is None or self._connection.is_retired:
                self._connection = Connection(self._flags, self._setup, self._tools, self._models.functions)
                weakref.finalize(self, self._connection.retire)
            return self._connection


class Chat:
    """One run of several requests. A request can use what earlier ones found, which keeps its labels."""

    def __init__(self, agent: Agent, run: str) -> None:
        self._agent, self._opening = agent, _new_name()
        self.run = run
        """The run's name, for `Agent.resume`."""

    async def say(
        self, request: str, *, output_type: TypeForm[T] | None = None, **options: Unpack[SayOptions]
    ) -> Outcome[T]:
        """Plans the user's next request and carries it out."""
        return await self.stream(request, output_type=output_type, **options)._wait()

    def say_sync(
        self, request: str, *, output_type: TypeForm[T] | None = None, **options: Unpack[SayOptions]
    ) -> Outcome[T]:
        return self.stream(request, output_type=output_type, **options)._wait_sync()

    def stream(
        self, request: str, *, output_type: TypeForm[T] | None = None, **options: Unpack[SayOptions]
    ) -> RunStream[T]:
        """Like `say`, as a stream of events."""
        check_names(options, SayOptions)
        job = {"say": {"request": request, "opening": self._opening}}
        return RunStream(self._agent._connect, self.run, job, options, output_type)


def _planned(reply: Any, output_type: Any, options: SayOptions) -> Plan:
    plan = Plan.model_validate(reply)
    plan._options = {**options, "output_type": output_type}
    return plan


def _new_name() -> str:
    return secrets.token_hex(8)
