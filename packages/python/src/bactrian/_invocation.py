"""Running a tool or a model for the binary: a plain function in a thread, and an async one on an event loop."""

import asyncio
import contextvars
import inspect
import os
import threading
import traceback
from collections.abc import Callable
from typing import Any

from ._context import RunContext
from ._errors import ToolError

ERROR_CHARACTERS = 100_000


class _SpareLoop:
    """Where async tools run for a caller that is not async. It is one loop, so that a tool's connections last."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self.thread: threading.Thread | None = None

    def get(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self.thread = threading.Thread(target=self._loop.run_forever, name="bactrian-loop", daemon=True)
                self.thread.start()
            return self._loop


spare_loop = _SpareLoop()
os.register_at_fork(after_in_child=spare_loop.forget)


class Invocation:
    """One call. It ends by giving `respond` the `result` or the `error` of its reply."""

    def __init__(
        self,
        call: Callable[[], Any],
        reply_of: Callable[[Any], Any],
        respond: Callable[[str, Any], None],
        context: RunContext | None,
    ) -> None:
        self._call, self._reply_of, self._respond, self._context = call, reply_of, respond, context
        self._is_cancelled = False
        self._task: asyncio.Task[None] | None = None

    def start(
        self,
        in_thread: Callable[[Callable[[], None]], None] | None,
        loop: asyncio.AbstractEventLoop | None,
        variables: contextvars.Context,
    ) -> None:
        """`in_thread` runs a plain function. An async one has none."""
        self._loop = loop
        try:
            if in_thread is None:
                self._schedule(self._call, variables.copy())
            else:
                in_thread(lambda: variables.copy().run(self._run))
        except RuntimeError as error:
            self._fail(ToolError.unavailable(f"the call could not be started: {error}"))

    def cancel(self) -> None:
        self._is_cancelled = True
        if self._context:
            self._context.cancelled = True
        if self._task and not self._task.get_loop().is_closed():
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)

    def _run(self) -> None:
        if self._is_cancelled:
            return
        try:
            value = self._call()
            if inspect.isawaitable(value):
                self._schedule(lambda: value, contextvars.copy_context())
            else:
                self._respond("result", self._reply_of(value))
        except BaseException as error:  # noqa: BLE001 (the run is told, whatever it is)
            self._fail(error)

    def _schedule(self, call: Callable[[], Any], variables: contextvars.Context) -> None:
        def begin() -> None:
            self._task = asyncio.create_task(self._run_async(call))

        (self._loop or spare_loop.get()).call_soon_threadsafe(begin, context=variables)

    async def _run_async(self, call: Callable[[], Any]) -> None:
        if self._is_cancelled:
            return
        try:
            self._respond("result", self._reply_of(await call()))
        except BaseException as error:
            self._fail(error)
            if isinstance(error, KeyboardInterrupt) and self._loop:
                raise

    def _fail(self, error: BaseException) -> None:
        data: dict[str, Any] = {}
        if isinstance(error, ToolError):
            message, data = str(error), {"kind": error.kind, "retry_after": error.retry_after}
        else:
            message = traceback.format_exception_only(error)[0].strip()
        message = message[:ERROR_CHARACTERS].encode(errors="replace").decode()
        self._respond("error", {"code": -32000, "message": message, "data": data})
