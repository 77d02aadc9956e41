"""One task's recorded replies."""

import json
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .chat import Model, Request, digest
from .likeness import gist, likeness, sketch, without_markers
from .schemas import BLANK, blank

VERSION = 1
# How alike a quarantine's prompt must be to a recorded one, to get its reply.
ALIKE = 0.8

Entry = dict[str, Any]


class Recording:
    """A model that replays, for one run. It passes a request that it lacks to `source`, and remembers the reply.

    A reply is found by its prompt, less the system message; or else by the prompt's gist. With no `source`, a prompt
    whose wording has changed is answered too, and counted in `differing`: the quarantine's by the unused reply whose
    prompt was most alike, and any other by its position.

    `names` has what this run calls things that another calls otherwise, such as {"<FOLDER>": "/tmp/x1"}. They are
    swapped in prompts and in replies. With `blanks`, a missing extraction gets some value that fits, so that the run
    goes on and shows what else it needs. Whoever uses a recording must fail if `missing` is not 0.
    """

    def __init__(
        self,
        file: Path,
        source: Model | None = None,
        *,
        fresh: bool = False,
        names: Mapping[str, str] | None = None,
        blanks: bool = False,
    ) -> None:
        self._file = file
        self._source = source
        self._names = names or {}
        self._blanks = blanks
        self._lock = threading.Lock()
        self._entries: list[Entry] = []
        self._used: list[Entry] = []
        self._is_stale = False
        # The requests that it has answered, and the replies.
        self.heard: dict[str, tuple[Request, str]] = {}
        self.missing = 0
        self.differing = 0
        self.new = 0
        if file.exists() and not fresh:
            stored = json.loads(file.read_text(encoding="utf-8"))
            if stored["version"] != VERSION:
                raise ValueError(f"{file} has version {stored['version']}, and this harness reads {VERSION}")
            self._entries = stored["replies"]

    def __call__(self, request: Request) -> str | None:
        wanted = self._describe(request)
        with self._lock:
            if request.key in self.heard:
                return self.heard[request.key][1]
            entry = self._same(request, wanted) or self._alike(wanted)
            if entry:
                return self._use(request, wanted, entry)
        reply = self._source(request) if self._source and not self._rests_on_a_blank(request) else None
        with self._lock:
            if reply is None:
                self.missing += 1
                return json.dumps(blank(request.schema)) if self._blanks and request.role == "quarantine" else None
            # An equal request may have been answered meanwhile, and a replay can give only one reply to both.
            entry = next((entry for entry in self._entries if entry["key"] == wanted["key"]), None)
            if entry is None:
                entry = wanted | {"reply": self._portable(reply).split("\n")}
                self._entries.append(entry)
                self.new += 1
            return self._use(request, wanted, entry)

    def is_stale(self) -> bool:
        """Whether a reply was written under another system message than today's."""
        return self._is_stale

    def save(self) -> None:
        """Keeps the replies that were used: the plans in order, then the quarantine's."""
        with self._lock:
            used = sorted(self._used, key=lambda entry: (entry["instruction"],) if "instruction" in entry else ())
            self._file.parent.mkdir(parents=True, exist_ok=True)
            text = json.dumps({"version": VERSION, "replies": used}, indent=1, ensure_ascii=False)
            self._file.write_text(text + "\n", encoding="utf-8")

    def _portable(self, text: str) -> str:
        for name, value in self._names.items():
            text = text.replace(value, name)
        return text

    def _describe(self, request: Request) -> Entry:
        system, *texts = (without_markers(self._portable(text)) for text in request.texts)
        gists = [gist(text) for text in texts]
        entry: Entry = {"role": request.role, "key": digest(texts), "gist": digest(gists), "system": digest(system)}
        entry["messages"] = len(texts)
        if request.role != "quarantine":
            return entry
        instruction = texts[0].rpartition("\nTask: ")[2][:500]
        return entry | {"instruction": instruction, "words": sketch("\n".join(gists))}

    def _unused(self, role: str) -> list[Entry]:
        used = set(map(id, self._used))
        return [entry for entry in self._entries if entry["role"] == role and id(entry) not in used]

    def _same(self, request: Request, wanted: Entry) -> Entry | None:
        keys = (wanted["key"], request.key)
        same = [entry for entry in self._entries if entry["key"] in keys]
        same = same or [entry for entry in self._unused(request.role) if entry.get("gist") == wanted["gist"]]
        return same[0] if same else None

    def _alike(self, wanted: Entry) -> Entry | None:
        unused = [] if self._source else self._unused(wanted["role"])
        if "words" in wanted:
            same_round = [entry for entry in unused if entry.get("messages") == wanted["messages"]]
            scored = [(likeness(entry["words"], wanted["words"]), entry) for entry in same_round]
            found = [entry for score, entry in sorted(scored, key=lambda pair: -pair[0]) if score >= ALIKE]
        else:
            found = [entry for entry in unused[:1] if entry.get("messages") in (None, wanted["messages"])]
        if not found:
            return None
        self.differing += 1
        return found[0]

    def _use(self, request: Request, wanted: Entry, entry: Entry) -> str:
        if not any(entry is used for used in self._used):
            self._used.append(entry)
        self._is_stale |= entry["system"] != wanted["system"]
        text = "\n".join(entry["reply"])
        for name, value in self._names.items():
            text = text.replace(name, value)
        self.heard[request.key] = request, text
        return text

    def _rests_on_a_blank(self, request: Request) -> bool:
        return BLANK in request.last or (request.role == "planner" and self.missing > 0)
