"""The threads of one connection. One of them reads its messages, and any of them can run a plain function."""

import queue
import threading
import time
from collections.abc import Callable

Job = Callable[[], None]
# In seconds: a call that is this short holds nothing up, and how often the watcher looks.
QUICK, TICK = 0.0005, 0.002


class Threads:
    """A pool that grows as needed. Unlike an executor's, its threads do not keep a program from ending.

    To hand a quick call to another thread costs more than the call. So if a function was quick the last time, the
    reader runs it itself. A watcher sees to it that this holds up no message: if the call lasts, it becomes the reader.
    """

    def __init__(self, read: Job) -> None:
        """`read` reads messages for as long as its thread `is_reader`."""
        self._read = read
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._lock = threading.RLock()
        self._idle = 0
        self._was_quick: dict[object, bool] = {}
        self._reader: int | None = None
        self._readers_calls = 0
        self._reader_is_calling = self._is_watched = False

    def start(self) -> None:
        def read() -> None:
            self._reader = threading.get_ident()
            self._read()

        self._submit(read)

    def is_reader(self) -> bool:
        return self._reader == threading.get_ident()

    def call(self, function: object, job: Job) -> None:
        """Runs a job that calls `function`, here or in another thread. Only the reader may ask."""

        def timed() -> None:
            began = time.perf_counter()
            job()
            self._was_quick[function] = time.perf_counter() - began < QUICK

        if not self._was_quick.get(function):
            return self._submit(timed)
        with self._lock:
            if not self._is_watched:
                self._submit(self._watch)
            self._readers_calls += 1
            self._reader_is_calling = self._is_watched = True
            # The next reader must not wait for this function too.
            self._was_quick[function] = False
        timed()
        with self._lock:
            if self.is_reader():
                self._reader_is_calling = False

    def close(self) -> None:
        self._jobs.put(None)

    def _watch(self) -> None:
        """Ends once the reader has begun no call for a whole tick."""
        seen = None
        while True:
            with self._lock:
                if self._readers_calls == seen:
                    if self._reader_is_calling:
                        self._reader = threading.get_ident()
                    self._reader_is_calling = self._is_watched = False
                    break
                seen = self._readers_calls
            time.sleep(TICK)
        if self.is_reader():
            self._read()

    def _submit(self, job: Job) -> None:
        with self._lock:
            if self._idle:
                self._idle -= 1
            else:
                threading.Thread(target=self._work, name="bactrian", daemon=True).start()
        self._jobs.put(job)

    def _work(self) -> None:
        while job := self._jobs.get():
            job()
            del job
            with self._lock:
                self._idle += 1
        self._jobs.put(None)
