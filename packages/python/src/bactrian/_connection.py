"""One `bactrian stdio` process, and the messages to and from it."""

import asyncio
import atexit
import contextlib
import contextvars
import copy
import itertools
import os
import socket
import subprocess
import threading
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from . import _models
from ._binary import binary
from ._context import RunContext
from ._errors import BactrianError
from ._invocation import Invocation
from ._threads import Threads
from ._tools import Tool

VERSION = 1
MESSAGE_BYTES = 256 << 20
# Longer than the binary takes to cancel its runs and close its servers.
PATIENCE = 30.0


@dataclass
class Reply:
    result: Any = None
    error: BactrianError | None = None


@dataclass
class Caller:
    """Whoever waits for a request. `deliver` gets its events, and then its reply."""

    deliver: Callable[[dict[str, Any] | Reply], object] = lambda _: None
    deps: Any = None
    loop: asyncio.AbstractEventLoop | None = None
    variables: contextvars.Context = field(default_factory=contextvars.copy_context)


class Connection:
    def __init__(
        self,
        flags: list[str],
        setup: dict[str, Any],
        tools: Mapping[str, Tool],
        models: Mapping[str, _models.ModelFunction],
    ) -> None:
        self._tools, self._models = tools, models
        self._ids = itertools.count(1)
        self._callers: dict[int, Caller] = {}
        self._invocations: dict[int, Invocation] = {}
        self._threads = Threads(self._read)
        self._gone = threading.Event()
        self._lock, self._write_lock = threading.Lock(), threading.Lock()
        # Why no request can succeed any more.
        self._failure: BactrianError | None = None
        self._pid = os.getpid()
        self.is_retired = False
        """Whether it takes no new requests, and ends with its last one."""
        self.warnings: list[str] = []
        declarations = [tool._declaration for tool in tools.values()]
        first = _line({"id": 0, "method": "initialize", "params": {"version": VERSION, "tools": declarations, **setup}})

        # A socket can be shut with no lock, and even while a forked process has a copy of it.
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(True)
        try:
            # In a session of its own it gets no Ctrl-C, so this program decides what that cancels.
            command, end = [binary(), "stdio", *flags], theirs.fileno()
            self._process = subprocess.Popen(command, stdin=end, stdout=end, start_new_session=True)
        except OSError as error:
            self._socket.close()
            cure = "install the wheel for this platform, or set BACTRIAN_BINARY to a build of the command"
            raise BactrianError(f"cannot start {binary()}: {error.strerror}; {cure}") from None
        finally:
            theirs.close()
        self._callers[0] = Caller(self._initialized)
        self._lines = open(self._socket.fileno(), "rb", closefd=False)  # noqa: SIM115 (it outlasts each reader)
        self._threads.start()
        _connections.add(self)
        self._write(first)

    @property
    def is_inherited(self) -> bool:
        """Whether it is the parent's, in a process that was forked."""
        return self._pid != os.getpid()

    def new_id(self) -> int:
        return next(self._ids)

    def request(self, id: int, method: str, params: dict[str, Any], caller: Caller) -> None:
        line = _line({"id": id, "method": method, "params": params})
        with self._lock:
            if self._failure:
                raise copy.copy(self._failure)
            self._callers[id] = caller
        self._write(line)

    def cancel(self, id: int) -> bool:
        """Tells whether the request's reply is still to come."""
        if self.is_inherited or id not in self._callers:
            return False
        self._write(_line({"method": "cancel", "params": {"id": id}}))
        return True

    def retire(self) -> None:
        """Has the binary end once the open requests have. This takes no lock, so a finaliser may call it."""
        self.is_retired = True
        if not self._callers:
            self._hang_up()

    def close(self) -> None:
        """Has the binary cancel its runs and close its servers, and waits until it has gone."""
        if self.is_inherited:
            return
        self._hang_up()
        if not self._gone.wait(PATIENCE):
            self._process.kill()
            self._gone.wait()

    def _hang_up(self) -> None:
        self.is_retired = True
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def _write(self, line: bytes) -> None:
        with self._write_lock:
            try:
                self._socket.sendall(line)
            except OSError:
                pass  # The binary has gone, and the reader tells every caller so.
            except BaseException:
                self._hang_up()  # Ctrl-C has cut the line short, and none can follow it.
                raise

    def _initialized(self, reply: dict[str, Any] | Reply) -> None:
        if isinstance(reply, Reply) and reply.error:
            self._failure = reply.error
            self.retire()
        elif isinstance(reply, Reply):
            self.warnings = reply.result["warnings"]

    def _read(self) -> None:
        try:
            with contextlib.suppress(OSError):
                while self._threads.is_reader() and (line := self._lines.readline()).endswith(b"\n"):
                    self._receive(from_json(line))
        finally:
            if self._threads.is_reader():
                self._bury()

    def _receive(self, message: dict[str, Any]) -> None:
        method, params = message.get("method"), message.get("params", {})
        caller = self._callers.get(params.get("request")) or Caller()
        if method == "call_tool":
            tool, given = self._tools[params["tool"]], params["context"]
            context = RunContext(given["run"], given["user"], given["key"], given["line"], caller.deps)
            call = partial(tool._call, params["args"], context)
            self._invoke(message["id"], caller, None if tool._is_async else tool, call, tool._reply, context)
        elif method == "complete":
            model = self._models[params["role"]]
            call = partial(_models.ask, model, params)
            self._invoke(
                message["id"], caller, None if _models.is_async(model) else params["role"], call, _models.reply_of, None
            )
        elif method == "event":
            caller.deliver(params["event"])
        elif method == "cancel":
            if invocation := self._invocations.pop(params["id"], None):
                invocation.cancel()
        elif method is None and (waiting := self._callers.pop(message["id"], None)):
            error = message.get("error")
            waiting.deliver(
                Reply(message.get("result"), error and BactrianError(error["message"], error["data"]["kind"]))
            )
            if self.is_retired:
                self.retire()

    def _invoke(
        self,
        id: int,
        caller: Caller,
        plain_function: object,
        call: Callable[[], Any],
        reply_of: Callable[[Any], Any],
        context: RunContext | None,
    ) -> None:
        invocation = self._invocations[id] = Invocation(call, reply_of, partial(self._respond, id), context)
        in_thread = None if plain_function is None else partial(self._threads.call, plain_function)
        invocation.start(in_thread, caller.loop, caller.variables)

    def _respond(self, id: int, key: str, value: Any) -> None:
        line = _line({"id": id, key: value})
        if self._invocations.pop(id, None):
            self._write(line)

    def _bury(self) -> None:
        self._hang_up()
        with self._write_lock:
            self._socket.close()
        code = self._process.wait()
        how = f"signal {-code}" if code < 0 else f"exit code {code}"
        with self._lock:
            self._failure = self._failure or BactrianError(f"the bactrian process has ended ({how})", "died")
        while self._invocations:
            with contextlib.suppress(KeyError):
                self._invocations.popitem()[1].cancel()
        self._threads.close()
        while self._callers:
            self._callers.popitem()[1].deliver(Reply(error=copy.copy(self._failure)))
        self._gone.set()


def _line(message: dict[str, Any]) -> bytes:
    line = to_json({"jsonrpc": "2.0", **message}, inf_nan_mode="null")
    if len(line) > MESSAGE_BYTES:
        raise BactrianError(f"a message to the binary is over the limit of {MESSAGE_BYTES} bytes; send less at once")
    return line + b"\n"


_connections: weakref.WeakSet[Connection] = weakref.WeakSet()


def _close_all() -> None:
    for connection in list(_connections):
        connection.close()


def _leave_to_parent() -> None:
    """A copy of a socket in a forked process would keep the binary from noticing that the parent has died."""
    for connection in _connections:
        connection.is_retired = True
        connection._socket.close()


os.register_at_fork(after_in_child=_leave_to_parent)
atexit.register(_close_all)
