"""A run from its request to its outcome, through the questions that a callback answers."""

import asyncio
import contextlib
import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator, Mapping
from typing import Any, Generic

from . import events
from ._connection import Connection
from ._errors import BactrianError
from ._exchange import Exchange
from ._options import for_binary
from ._outcome import Approval, Decision, Outcome, T


class RunStream(Generic[T]):
    """A run that starts when you iterate over its events, with `for` or `async for`. Leaving the loop cancels it."""

    def __init__(
        self,
        connect: Callable[[], Connection],
        run: str,
        job: dict[str, Any],
        options: Mapping[str, Any],
        output_type: Any,
        has_result_type: bool = False,
    ) -> None:
        self.run = run
        """The run's name."""
        self._connect, self._options, self._output_type = connect, options, output_type
        self._job: dict[str, Any] | None = job
        self._sent_options = for_binary(options, None if has_result_type else output_type)
        self._exchange: Exchange | None = None
        self._outcome: Outcome[T] | None = None
        self._may_ask = "on_approval" in options
        self._has_begun = self._is_cancelled = False
        self._printed = -1

    @property
    def outcome(self) -> Outcome[T]:
        """How the run ended or paused, once the events have ended."""
        if self._outcome is None:
            raise RuntimeError("the run has no outcome yet; iterate over all its events first")
        return self._outcome

    def cancel(self) -> None:
        """Has the run send nothing more. Its events go on to their end. Any thread may call this."""
        self._is_cancelled = True
        if self._exchange:
            self._exchange.cancel()

    def __iter__(self) -> Iterator[events.Event]:
        return self._events_sync(True)

    def __aiter__(self) -> AsyncIterator[events.Event]:
        return self._events(True)

    def _wait_sync(self) -> Outcome[T]:
        for _ in self._events_sync("on_event" in self._options):
            pass
        return self.outcome

    async def _wait(self) -> Outcome[T]:
        async for _ in self._events("on_event" in self._options):
            pass
        return self.outcome

    def _events_sync(self, are_wanted: bool) -> Generator[events.Event, None, None]:
        with self._working():
            while exchange := self._next_exchange(are_wanted):
                with contextlib.closing(exchange.events_sync()) as messages:
                    for message in messages:
                        if event := self._read(message):
                            _refuse_async(self._options.get("on_event", _ignore)(event))
                            yield event
                for approval in self._questions(exchange):
                    if not self._decide(approval, _refuse_async(self._options["on_approval"](approval))):
                        break

    async def _events(self, are_wanted: bool) -> AsyncGenerator[events.Event, None]:
        with self._working():
            while exchange := self._next_exchange(are_wanted):
                async with contextlib.aclosing(exchange.events()) as messages:
                    async for message in messages:
                        if event := self._read(message):
                            await _awaited(self._options.get("on_event", _ignore)(event))
                            yield event
                for approval in self._questions(exchange):
                    if not self._decide(approval, await _awaited(self._options["on_approval"](approval))):
                        break

    @contextlib.contextmanager
    def _working(self) -> Iterator[None]:
        if self._has_begun:
            raise RuntimeError("a stream's events can be read only once")
        if self._is_cancelled:
            raise BactrianError("the run was cancelled before it began", "cancelled")
        self._has_begun = True
        try:
            yield
        except BaseException as error:
            if isinstance(error, BactrianError):
                error.run = error.run or self.run
            if isinstance(error, KeyboardInterrupt | asyncio.CancelledError) or getattr(error, "kind", "") == "died":
                error.add_note(f"To go on with the run: agent.resume_sync({self.run!r})")
            raise

    def _next_exchange(self, with_events: bool) -> Exchange | None:
        job, self._job = self._job, None
        if job is None or (self._is_cancelled and self._outcome):
            return None
        params = {"run": self.run, "job": job, "options": self._sent_options, "events": with_events}
        # What follows is a resume, and the journal has the rest.
        self._sent_options = {}
        self._exchange = Exchange(self._connect(), "run", params, self._options.get("deps"))
        if self._is_cancelled:
            self._exchange.cancel()
        return self._exchange

    def _read(self, message: dict[str, Any]) -> events.Event | None:
        event = events._read(message)
        # A resume prints again from the start.
        if isinstance(event, events.Printed):
            if event.index <= self._printed:
                return None
            self._printed = event.index
        return event

    def _questions(self, exchange: Exchange) -> list[Approval]:
        outcome: Outcome[T] = Outcome.model_validate(exchange.result)
        outcome._output_type, self._outcome = self._output_type, outcome
        return outcome.approvals if self._may_ask and not self._is_cancelled else []

    def _decide(self, approval: Approval, answer: object) -> bool:
        """Adds an answer to the next resume, and tells whether to put the next question."""
        if answer is None:
            self._may_ask = False
            return True
        if isinstance(answer, bool):
            answer = Decision.approve(approval.id) if answer else Decision.reject(approval.id)
        if not isinstance(answer, Decision):
            # The text "no" is true to Python.
            raise TypeError(
                f"`on_approval` must give True, False, None or a Decision, and gave a {type(answer).__name__}"
            )
        self._job = self._job or {"resume": []}
        self._job["resume"].append(sent_form(answer))
        # Each of the others may settle later questions too.
        return answer.choice in ("approve", "skip", "edit", "happened")


def sent_form(decision: Decision) -> dict[str, Any]:
    return {"id": decision.id, "choice": decision.choice, **decision.details}


def _ignore(_: events.Event) -> None:
    pass


def _refuse_async(value: object) -> object:
    if inspect.iscoroutine(value):
        value.close()
        raise TypeError("an async callback needs an async caller: use `await agent.run(...)` or `async for`")
    return value


async def _awaited(value: object) -> object:
    return await value if inspect.isawaitable(value) else value
