"""Waiting for one request's reply, with or without an event loop."""

import asyncio
import contextlib
import queue
import threading
import warnings
from collections.abc import AsyncGenerator, Generator
from typing import Any

from ._connection import PATIENCE, Caller, Connection, Reply
from ._invocation import spare_loop

Item = dict[str, Any] | Reply


class Exchange:
    """Iterate over its events, and then read `result`.

    If the wait is cut short, the request is cancelled and its reply awaited. So the run is at rest, and can be resumed,
    by the time that the caller sees the `KeyboardInterrupt` or the `CancelledError`.
    """

    def __init__(self, connection: Connection, method: str, params: dict[str, Any], deps: Any = None) -> None:
        self._connection, self._method, self._params, self._deps = connection, method, params, deps
        self._id = connection.new_id()
        self._is_cancelled = False
        self._reply = Reply()

    def cancel(self) -> bool:
        self._is_cancelled = True
        return self._connection.cancel(self._id)

    @property
    def result(self) -> Any:
        if self._reply.error:
            raise self._reply.error
        return self._reply.result

    def events_sync(self) -> Generator[dict[str, Any], None, None]:
        if threading.current_thread() is spare_loop.thread:
            raise RuntimeError("an async tool must await the agent, and not use a method that ends in `_sync`")
        inbox: queue.SimpleQueue[Item] = queue.SimpleQueue()
        try:
            self._send(Caller(inbox.put, self._deps))
            while not isinstance(item := inbox.get(), Reply):
                yield item
            self._reply = item
        except BaseException:
            with contextlib.suppress(queue.Empty):
                while self.cancel() and not isinstance(item := inbox.get(timeout=PATIENCE), Reply):
                    pass
            raise
        self._warn()

    async def events(self) -> AsyncGenerator[dict[str, Any], None]:
        loop, inbox = asyncio.get_running_loop(), asyncio.Queue[Item]()

        def deliver(item: Item) -> None:
            with contextlib.suppress(RuntimeError):  # The loop is closed, so nobody waits.
                loop.call_soon_threadsafe(inbox.put_nowait, item)

        try:
            self._send(Caller(deliver, self._deps, loop))
            while not isinstance(item := await inbox.get(), Reply):
                yield item
            self._reply = item
        except BaseException:
            with contextlib.suppress(TimeoutError):
                while self.cancel() and not isinstance(await asyncio.wait_for(inbox.get(), PATIENCE), Reply):
                    pass
            raise
        self._warn()

    def wait_sync(self) -> Any:
        for _ in self.events_sync():
            pass
        return self.result

    async def wait(self) -> Any:
        async for _ in self.events():
            pass
        return self.result

    def _send(self, caller: Caller) -> None:
        self._connection.request(self._id, self._method, self._params, caller)
        if self._is_cancelled:
            self.cancel()

    def _warn(self) -> None:
        found, self._connection.warnings = self._connection.warnings, []
        for warning in found:
            warnings.warn(warning, stacklevel=2)
