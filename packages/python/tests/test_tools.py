"""Functions as tools."""

import asyncio
import contextvars
import functools
import threading
from collections.abc import Awaitable
from datetime import date
from typing import Annotated, Any, Literal

import pytest
from bactrian import Agent, BactrianError, Decision, RunContext, Tool, ToolError, _threads
from bactrian.testing import Scripted
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import tool as langchain_tool
from pydantic import BaseModel, Field
from support import execute, wait_until


class Line(BaseModel):
    item: Literal["tea", "cake"]
    due_on: date = Field(alias="dueOn")


def reader(function: Any, **options: Any) -> Agent:
    return Agent(tools=[Tool(function, name="read", effect="read", audience=[], **options)])


def writer(function: Any, **options: Any) -> Agent:
    return Agent(tools=[Tool(function, name="write", effect="write", audience=[], **options)])


def test_arguments_and_results_have_their_types() -> None:
    def order(lines: list[Line], /, json: int = 3, *, _id: str = Field("x", description="Whose")) -> Line:
        assert (lines, json, _id) == ([Line(item="tea", dueOn=date(2031, 2, 3))], 3, "x")
        return lines[0]

    assert (
        execute(reader(order), 'print(read(lines=[{"item": "tea", "dueOn": "2031-02-03"}]).dueOn)').output
        == "2031-02-03"
    )


def test_the_planner_reads_hints_and_docstrings_and_not_the_context() -> None:
    planner = Scripted("print(1)")
    agent = Agent(planner)

    @agent.tool(effect="read")
    def forecast(context: RunContext[int], city: Annotated[str, Field(description="Its local name")]) -> float:
        """Tomorrow's degrees."""
        return 1.5

    agent.plan_sync("Weather?")
    tools = planner.requests[0].messages[0].content.partition("# Tools")[2]
    assert all(words in tools for words in ["forecast(", "city: str", "Its local name", "Tomorrow's degrees.", "float"])
    assert "context" not in tools
    with pytest.raises(BactrianError, match="cty"):
        agent.load_sync("forecast(cty='Oslo')")


def test_any_callable_is_a_tool() -> None:
    async def add(a: int, b: int) -> int:
        await asyncio.sleep(0)
        return a + b

    class Adder:
        async def __call__(self, a: int) -> int:
            return a + 2

    def wrapper(a: int) -> Awaitable[int]:
        return add(a, 2)

    for function in [functools.partial(add, b=2), Adder(), Adder().__call__, wrapper]:
        assert execute(reader(function), "print(read(a=1) + 1)").output == "4"


def test_what_cannot_be_a_tool_is_refused_at_once() -> None:
    def loose(**anything: int) -> None: ...

    def twin() -> None: ...

    with pytest.raises(TypeError, match="name each argument"):
        Tool(loose)
    with pytest.raises(TypeError, match="name="):
        Tool(lambda: 1)
    with pytest.raises(ValueError, match="two tools"):
        Agent(tools=[twin, twin])


def test_a_wrong_contract_names_its_tool_and_key() -> None:
    with pytest.raises(BactrianError, match="`write`.*`audiance`"):
        execute(writer(lambda to: None, audiance=[]), "print(1)")
    with pytest.raises(BactrianError, match="args.txt"):
        execute(writer(lambda text: None, content=["args.txt"]), "print(1)")


def test_a_tool_with_no_contract_asks_and_so_does_one_that_requires_approval() -> None:
    def ring() -> None: ...

    assert execute(Agent(tools=[ring]), "ring()").status == "needs_approval"
    assert execute(writer(ring), "write()").status == "done"
    assert execute(writer(ring, requires_approval=True), "write()").approvals[0].rules == ["write-requires-approval"]


def test_text_and_numbers_cross_exactly() -> None:
    seen = []

    def echo(value: Any) -> Any:
        seen.append(value)
        return value

    text = "a\nb\u2028\x00\U0001f42b 1.10" * 50_000
    source = "text = Input()\nprint(read(value=text) == text, read(value=9007199254740993), read(value='[1]') + '!')"
    assert execute(reader(echo), source, inputs={"text": text}).exact == "True 9007199254740993 [1]!"
    assert text in seen and 9007199254740993 in seen


@pytest.mark.parametrize("kind", ["huge", "deep", "surrogate", "object"])
def test_a_result_that_cannot_cross_fails_only_its_call(kind: str) -> None:
    deep = functools.reduce(lambda inner, _: [inner], range(150), list[Any]())
    agent = reader(lambda: {"huge": 2**70, "deep": deep, "surrogate": "\ud800", "object": object()}[kind])
    assert execute(agent, "try:\n    read()\nexcept ToolError:\n    print('caught')").output == "caught"


def test_a_result_must_fit_its_hint() -> None:
    def lie() -> int:
        return "seven"  # type: ignore[return-value]

    assert "does not fit its schema" in str(execute(reader(lie), "print(read())"))


@pytest.mark.parametrize("error", [RuntimeError("lost"), SystemExit("lost"), ToolError.unknown_outcome("lost")])
def test_an_exception_in_an_effect_is_an_unknown_outcome(error: BaseException) -> None:
    calls = []

    def pay() -> None:
        calls.append(1)
        raise error

    agent = writer(pay)
    paused = execute(agent, "try:\n    write()\nexcept ToolError:\n    write()\nprint('paid')")
    [question] = paused.approvals
    assert question.rules == ["unknown-outcome"] and question.may_have_happened and "lost" in str(question)
    assert agent.resume_sync(paused.run).status == "needs_approval"
    assert agent.resume_sync(paused.run, [Decision.happened(question.id)]).output == "paid"
    assert calls == [1]


def test_a_tool_error_can_be_caught_and_a_fatal_one_cannot() -> None:
    def refuse(fatal: bool) -> None:
        raise ToolError.fatal("closed") if fatal else ToolError("no such account \ud800")

    source = "try:\n    write(fatal={})\nexcept ToolError:\n    print('caught')"
    assert execute(writer(refuse), source.format(False)).answer == "caught"
    ended = execute(writer(refuse), source.format(True))
    assert (ended.status, ended.answer) == ("failed", "") and "closed" in str(ended)


def test_a_call_that_is_tried_again_keeps_its_key() -> None:
    errors = [ToolError.unavailable("down"), ToolError.busy("slow down", retry_after=0.01)]
    seen = []

    def pay(context: RunContext[str]) -> None:
        seen.append((context.run, context.user, context.deps, context.line, context.key))
        if errors:
            raise errors.pop()

    assert execute(writer(pay), "write()\nwrite()", name="rent", user="ann@example.com", deps="db").status == "done"
    assert seen[0][:4] == ("rent", "ann@example.com", "db", 1)
    assert seen[0] == seen[1] == seen[2] and seen[3][4] != seen[0][4]


def test_tools_run_on_the_callers_loop_with_its_variables() -> None:
    tenant = contextvars.ContextVar[str]("tenant")
    agent = Agent()

    @agent.tool(effect="read", audience=[])
    async def here(context: RunContext[asyncio.AbstractEventLoop]) -> str:
        return f"{tenant.get()} {asyncio.get_running_loop() is context.deps}"

    @agent.tool(effect="read", audience=[])
    def there() -> str:
        return f"{tenant.get()} {threading.current_thread() is threading.main_thread()}"

    async def main() -> str:
        tenant.set("acme")
        return (await agent.run(await agent.load("print(here(), there())"), deps=asyncio.get_running_loop())).answer

    assert asyncio.run(main()) == "acme True acme False"


def test_calls_overlap() -> None:
    barrier = threading.Barrier(8, timeout=60)
    agent = reader(lambda n: barrier.wait() * 0 + n)
    assert execute(agent, "print(sum([read(n=n) for n in range(8)]))").output == "28"


def test_a_tool_that_was_quick_holds_nothing_up_when_it_is_slow(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_threads, "QUICK", 60)
    barrier = threading.Barrier(4, timeout=60)
    agent = reader(lambda n, meet: n + (barrier.wait() * 0 if meet else 0))
    plan = agent.load_sync("one = read(n=1, meet=False)\nprint(sum([read(n=one + n, meet=True) for n in range(4)]))")
    assert [agent.run_sync(plan).output for _ in range(10)] == ["10"] * 10


def test_a_tool_can_use_its_own_agent(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_threads, "QUICK", 60)
    agent: Agent = reader(lambda n: execute(agent, f"print({n} + 1)").output)
    assert execute(agent, "print(read(n=read(n=read(n=1))))").output == "4"


def test_a_call_that_times_out_is_cancelled() -> None:
    cancelled = []

    async def hang() -> None:
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append("async")

    def poll(context: RunContext) -> None:
        wait_until(lambda: context.cancelled)
        cancelled.append("sync")

    agents = [writer(hang), Agent(tools=[Tool(poll, name="write", audience=[])], limits={"tool_timeout": 1})]
    assert execute(agents[0], "write()", limits={"tool_timeout": 1}).approvals[0].rules == ["unknown-outcome"]
    assert execute(agents[1], "write()").approvals[0].rules == ["unknown-outcome"]
    wait_until(lambda: sorted(cancelled) == ["async", "sync"])


def test_a_tool_can_be_added_or_replaced_after_a_run() -> None:
    agent = reader(lambda: 1)
    assert execute(agent, "print(read())").output == "1"
    agent.tool(lambda: 2, name="read", effect="read", audience=[])
    assert execute(agent, "print(read())").output == "2"


def test_a_tool_can_be_given_by_its_json_schema() -> None:
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    double = Tool.from_schema(lambda args, _: args["n"] * 2, schema, name="double", effect="read", audience=[])
    assert execute(Agent(tools=[double]), "print(double(n=4))").output == "8"


def test_langchain_tools_are_wrapped_in_a_line() -> None:
    @langchain_tool
    def lines(item: Literal["tea", "cake"], type: str = "") -> list[Line]:
        """The orders of an item."""
        return [Line(item=item, dueOn=date(2031, 2, 3))]

    @langchain_tool
    async def shout(text: str) -> str:
        """In capitals."""
        return text.upper()

    class Counter(BaseTool):
        name: str = "count"
        description: str = "Counts letters."

        def _run(self, text: str) -> int:
            return len(text)

    agent = Agent(tools=[Tool.from_langchain(it, effect="read", audience=[]) for it in [lines, shout, Counter()]])
    source = "word = shout(text=lines(item='tea', type='tool_call')[0].item)\nprint(word, count(text=word))"
    assert execute(agent, source).output == "TEA 3"


def test_an_error_that_langchain_would_hide_is_an_unknown_outcome() -> None:
    def pay() -> str:
        raise ToolException("the bank hung up")

    hiding = StructuredTool.from_function(pay, description="Pays.", handle_tool_error=True)
    agent = Agent(tools=[Tool.from_langchain(hiding, effect="write", audience=[])])
    assert execute(agent, "pay()").approvals[0].rules == ["unknown-outcome"]
