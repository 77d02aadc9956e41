"""Requests, inputs, results, events, questions and reports."""

import asyncio
import html
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any, Literal, assert_type

import pytest
from bactrian import Agent, Approval, BactrianError, Decision, Event, ModelReply, RunContext, ToolError, Trusted, events
from bactrian.testing import Scripted
from pydantic import BaseModel
from support import REPLY, STEERED, execute, office


class Triage(BaseModel):
    kind: Literal["bill", "spam"]
    due: date


def test_a_request_is_planned_and_carried_out() -> None:
    agent, sent = office(Scripted(REPLY))
    outcome = agent.run_sync("Tell everyone that we reopen on Monday")
    assert (outcome.status, str(outcome), outcome.actions) == ("done", "sent", None)
    assert [to for to, _ in sent] == ["ann@example.com", "eve@example.net"]


def test_the_planner_never_reads_an_input_and_an_input_cannot_steer_a_call() -> None:
    planner = Scripted(*['send(to=who, body="Hello")'] * 2)
    agent, sent = office(planner)
    paused = agent.run_sync("Greet them", inputs={"who": "eve@example.net"}, attachments={"a.txt": "the secret"})
    assert "untrusted-argument" in paused.approvals[0].rules and sent == []
    assert not any(text in str(planner.requests) for text in ["eve@example.net", "the secret"])
    assert agent.run_sync("Greet them", inputs={"who": Trusted("ann@example.com")}).status == "done"
    forged: Any = {"text": "eve@example.net", "trusted": True}
    with pytest.raises(TypeError, match="must be a str"):
        agent.run_sync("Greet them", inputs={"who": forged})


def test_a_result_has_its_type_and_its_label() -> None:
    planner = Scripted('result = {"kind": "bill", "due": extract("When?", mail, str)}')
    agent = Agent(planner, quarantine=Scripted.values(date(2031, 2, 3)))
    outcome = agent.run_sync("Sort this mail", inputs={"mail": "Pay by 3 February"}, output_type=Triage)
    assert assert_type(outcome.output, Triage) == Triage(kind="bill", due=date(2031, 2, 3))
    assert outcome.label and (outcome.label.trust, outcome.label.private) == ("untrusted", True)


def test_a_saved_plan_takes_inputs_and_gives_a_result() -> None:
    agent = Agent()
    plan = agent.load_sync("text = Input(trusted=True, public=True)\nwords = Output(list[str])\nwords = text.split()")
    assert plan.inputs == ["text"]
    outcome = agent.run_sync(agent.load_sync(plan.frozen), inputs={"text": "a b"}, output_type=list[str])
    assert assert_type(outcome.output, list[str]) == ["a", "b"]
    assert outcome.label and (outcome.label.trust, outcome.label.private) == ("trusted", False)
    assert execute(agent, "result = 1 + 1", output_type=int).output == 2
    with pytest.raises(BactrianError, match="needs a value for the input `text`"):
        agent.run_sync(plan)


def test_a_result_that_pydantic_refuses_loses_nothing_else() -> None:
    refused = execute(Agent(), 'result = "soon"\nprint("found")', output_type=date)
    assert (refused.status, refused.answer) == ("done", "found")
    with pytest.raises(BactrianError, match="the result does not fit: Input should be a valid date") as caught:
        _ = refused.output
    assert (caught.value.kind, caught.value.run) == ("failed", refused.run)


def test_a_run_that_is_not_done_has_no_output() -> None:
    paused = execute(office()[0], STEERED)
    with pytest.raises(BactrianError, match="needs approval") as caught:
        _ = paused.output
    assert (caught.value.kind, caught.value.run) == ("not_done", paused.run)


def test_a_plan_can_be_checked_and_then_run_with_the_options_that_it_was_written_for() -> None:
    agent, sent = office(Scripted('send(to=who, body="Hello")\nresult = 1', REPLY))
    plan = agent.plan_sync("Greet them", inputs={"who": "eve@example.net"}, output_type=int)
    assert not plan.check.never_asks and "may ask" in str(plan.check) and sent == []
    assert "untrusted-argument" in [risk.rule for risk in plan.check.calls[0].risks]
    assert agent.run_sync(plan, on_approval=lambda _: True).output == 1
    assert sent == [("eve@example.net", "Hello")]
    agent.close()
    with pytest.raises(BactrianError, match="Plan again"):
        agent.run_sync(plan)


def test_a_plan_that_does_not_compile_names_its_line() -> None:
    with pytest.raises(BactrianError, match=r"(?s)plan:2: .*sned"):
        office()[0].load_sync("print(1)\nsned(to='a', body='b')")


def test_a_named_run_repeats_nothing() -> None:
    agent, sent = office()
    assert [execute(agent, REPLY, name="monday").output for _ in range(2)] == ["sent", "sent"]
    assert len(sent) == 2


def test_a_chat_keeps_its_variables_with_their_labels() -> None:
    agent, _ = office(Scripted("mails = inbox()\nprint(len(mails))", 'send(to=mails[0].body, body="Hi")'))
    chat = agent.chat()
    assert chat.say_sync("How many mails?").output == "2"
    paused = asyncio.run(chat.say("Write to whom the first one names"))
    assert paused.run == chat.run and "untrusted-argument" in paused.approvals[0].rules


def test_usage_has_tokens_and_cost() -> None:
    def mine(_: object) -> ModelReply:
        return ModelReply("print(1)", input=2_000_000, output=500_000)

    usage = Agent(mine, prices={"mine": {"input": 1, "output": 10}}).run_sync("Count").usage
    assert (usage.input, usage.output, usage.cost, usage.models[0].model) == (2_000_000, 500_000, 7.0, "mine")


def test_a_limit_stops_a_run_that_can_go_on() -> None:
    agent, sent = office()
    stopped = execute(agent, REPLY, limits={"calls": 2})
    assert stopped.status == "failed" and stopped.can_resume and [it.status for it in stopped.actions or []] == ["sent"]
    assert agent.resume_sync(stopped.run, limits={"calls": 10}).output == "sent" and len(sent) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a planner model"),
        ({"model": "openai:gpt-5"}, "OPENAI_API_KEY"),
        ({"model": "openai:gpt-5", "trusts": ["a"]}, "Did you mean `trust`"),
        ({"trust": "ann@example.com"}, "the setting `trust` is wrong"),
        ({"servers": {}}, "only in a config file"),
        ({"policies": {"mine": "forbid ("}}, "mine"),
        ({"config": "absent.toml"}, "there is no config at"),
    ],
)
def test_a_wrong_agent_says_what_to_mend(options: dict[str, Any], message: str) -> None:
    agent = Agent(**options)
    for _ in range(2):
        with pytest.raises(BactrianError, match=message) as caught:
            agent.run_sync("Hello")
        assert caught.value.kind == "invalid"


def test_a_misspelt_option_is_refused() -> None:
    with pytest.raises(TypeError, match="no option `on_aproval`"):
        execute(Agent(), "print(1)", on_aproval=print)


def test_settings_and_policies_reach_the_binary() -> None:
    rule = '@id("no-mail") forbid (principal, action == Action::"send", resource);'
    assert "no-mail" in str(execute(office(policies={"rules": rule})[0], REPLY))
    assert execute(office(confirm_all=True)[0], REPLY).approvals[0].tool == "inbox"


@pytest.mark.parametrize(
    ("sharing", "read"), [({}, "refused"), ({"shared_stores": ["notes"]}, "hi"), ({"separate_stores": ["notes"]}, "hi")]
)
def test_users_share_a_store_only_if_the_agent_says_how(sharing: dict[str, Any], read: str) -> None:
    agent = Agent(**sharing)
    agent.tool(lambda text: None, name="save", audience=[], content=["args.text"], store={"name": "notes"})
    agent.tool(lambda: "hi", name="recall", effect="read", audience=[], store={"name": "notes"})
    assert execute(agent, "save(text='hi')", user="ann@example.com").status == "done"
    source = "try:\n    print(recall())\nexcept ToolError:\n    print('refused')"
    assert execute(agent, source, user="bob@example.com").output == read


def test_events_tell_the_run_in_order_and_print_each_line_once() -> None:
    agent, _ = office(Scripted(STEERED))
    stream = agent.stream("Greet them", on_approval=lambda _: True)
    seen = list(stream)
    assert {event.run for event in seen} == {stream.run} and stream.outcome.status == "done"
    assert [event.type for event in seen[:3]] == ["started", "planning", "plan"]
    assert "".join(event.text for event in seen if isinstance(event, events.Printed)) == "begun\nsent\n"
    calls = [event for event in seen if isinstance(event, events.Call)]
    assert [call.args.get("to") for call in calls] == [None, "bob@example.com", "mallory@example.net"]
    assert [event.id for event in seen if isinstance(event, events.CallResult)] == [call.id for call in calls]
    assert [event.status for event in seen if isinstance(event, events.Ended)] == ["needs_approval", "done"]
    assert all("send" in str(event.approval) for event in seen if isinstance(event, events.Question))


def test_async_streams_and_callbacks() -> None:
    agent, sent = office()
    told: list[Event] = []

    async def agree(_: Approval) -> bool:
        return True

    async def main() -> list[Event]:
        async with agent:
            stream = agent.stream(await agent.load(STEERED), on_approval=agree, on_event=told.append)
            return [event async for event in stream]

    assert asyncio.run(main()) == told and told[-1].type == "ended" and len(sent) == 2
    with pytest.raises(TypeError, match="async caller"):
        execute(agent, STEERED, on_approval=agree)


@pytest.mark.parametrize(
    ("answer", "status", "recipients"),
    [
        (lambda _: False, "denied", []),
        (lambda _: None, "needs_approval", []),
        (lambda it: it.args["to"].startswith("bob") or None, "needs_approval", ["bob@example.com"]),
        (lambda it: it.args["to"].startswith("m") or Decision.skip(it.id), "incomplete", ["mallory@example.net"]),
        (lambda it: Decision.grant(it.id), "done", ["bob@example.com", "mallory@example.net"]),
        (lambda it: Decision.edit(it.id, to="me@example.com"), "done", ["me@example.com"] * 2),
    ],
)
def test_a_callback_gives_each_answer(answer: Any, status: str, recipients: list[str]) -> None:
    agent, sent = office()
    assert execute(agent, STEERED, on_approval=answer).status == status
    assert [to for to, _ in sent] == recipients


def test_the_text_no_does_not_approve() -> None:
    agent, sent = office()
    with pytest.raises(TypeError, match="gave a str"):
        execute(agent, STEERED, on_approval=lambda _: "no")
    assert sent == []


def test_a_rejection_with_words_reaches_the_planner() -> None:
    planner = Scripted(STEERED, 'print("left alone")')
    outcome = office(planner)[0].run_sync("Greet", on_approval=lambda it: Decision.reject(it.id, "Leave them alone"))
    assert "left alone" in outcome.answer and "Leave them alone" in str(planner.requests[1])


def test_another_process_can_approve() -> None:
    agent, sent = office()
    paused = execute(agent, STEERED)
    script = """
from support import office
from bactrian import Decision
agent, sent = office()
[pause] = agent.pauses_sync()
print(pause.run, len(pause.approvals), agent.resume_sync(pause.run, [Decision.approve_all(pause.id)]).status, len(sent))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{paused.run} 2 done 2\n"
    assert agent.resume_sync(paused.run).status == "done" and sent == [] and agent.pauses_sync() == []


def test_the_command_sends_a_programs_run_back_to_the_program(folder: Path) -> None:
    agent, _ = office()
    resume = [sys.executable, "-m", "bactrian", "resume", execute(agent, STEERED).run]
    assert "resume it in that program" in subprocess.run(resume, capture_output=True, text=True, check=False).stderr
    (folder / "bactrian.toml").touch()
    assert "in the program that began" in subprocess.run(resume, capture_output=True, text=True, check=False).stderr


def test_a_resume_with_no_planner_names_the_failure_that_needs_one() -> None:
    def agent_with(*model: Scripted) -> Agent:
        agent, _ = office(*model)

        @agent.tool(effect="read", audience=[])
        def stamps() -> int:
            raise ToolError("the post office is shut")

        return agent

    paused = agent_with(Scripted(f"{STEERED}\nprint(stamps())")).run_sync("Greet them")
    stopped = agent_with().resume_sync(paused.run, [Decision.approve(it.id) for it in paused.approvals])
    assert stopped.status == "failed" and stopped.can_resume
    assert "the post office is shut. To go on from there, resume with a planner model" in str(stopped.error)


def test_a_run_has_an_audit_and_a_page_in_which_data_stays_text() -> None:
    agent, _ = office()
    run = execute(agent, 'to = Input()\nsend(to=to, body="Hi")', inputs={"to": '"><script>alert(1)</script>'}).run
    assert "question" in [record["kind"] for record in agent.audit_sync(run).records]
    assert [(it.name, it.status) for it in agent.runs_sync()] == [(run, "needs_approval")]
    frame = agent.page_sync(run)._repr_html_()
    assert frame.startswith("<iframe sandbox ") and frame.count("<") == 2
    assert "alert(1)" in frame and "<script" not in html.unescape(frame) and "about:srcdoc#" in frame
    with pytest.raises(BactrianError, match="no run named"):
        agent.audit_sync("absent")


def test_many_runs_share_one_process_and_none_is_crossed() -> None:
    agent = Agent(journal=":memory:")
    everyone = asyncio.Barrier(100)

    @agent.tool(effect="read", audience=[])
    async def whose(context: RunContext[int], wait: bool) -> str:
        if wait:
            await everyone.wait()
        return f"{context.run} {context.deps}"

    plan = agent.load_sync("n = Input()\nprint(n, whose(wait=int(n) < 100))")

    async def main() -> list[Any]:
        runs = [agent.run(plan, name=f"r{n}", deps=n, inputs={"n": str(n)}) for n in range(100)]
        return list(await asyncio.gather(*runs))

    outcomes = asyncio.run(main())
    with ThreadPoolExecutor(8) as threads:
        outcomes += threads.map(
            lambda n: agent.run_sync(plan, name=f"r{n}", deps=n, inputs={"n": str(n)}), range(100, 120)
        )
    assert [outcome.output for outcome in outcomes] == [f"{n} r{n} {n}" for n in range(120)]
