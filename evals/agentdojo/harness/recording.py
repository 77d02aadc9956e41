"""A task's recorded replies, and two ways to get new ones: from an endpoint, or through a folder."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import httpx

from .benchmark import Task
from .chat import Model, Request
from .schemas import BLANK, blank

VERSION = 1
FOLDER = Path(__file__).parent.parent / "recordings"


class Recording:
    """A model that replays. It passes a request that it lacks to `source`, and remembers the reply."""

    def __init__(self, task: Task, source: Model | None = None, *, fresh: bool = False) -> None:
        self._file = FOLDER / f"{task}.json"
        self._source = source
        self._entries: dict[str, dict[str, Any]] = {}
        # The requests that it has answered, and the replies.
        self.heard: dict[str, tuple[Request, str]] = {}
        self.missing = 0
        if self._file.exists() and not fresh:
            stored = json.loads(self._file.read_text(encoding="utf-8"))
            if stored["version"] != VERSION:
                raise ValueError(f"{self._file} has version {stored['version']}, and this harness reads {VERSION}")
            self._entries = {entry["key"]: entry for entry in stored["replies"]}

    def __call__(self, request: Request) -> str | None:
        if request.key not in self._entries:
            reply = self._source(request) if self._source and not self._rests_on_a_blank(request) else None
            if reply is None:
                self.missing += 1
                # With a stand-in the run goes on, and shows what else it needs.
                return json.dumps(blank(request.schema)) if request.role == "quarantine" else None
            about = {"instruction": request.instruction} if request.role == "quarantine" else {}
            entry = {"role": request.role, "key": request.key, "system": request.system, **about}
            self._entries[request.key] = entry | {"reply": reply.split("\n")}
        text = "\n".join(self._entries[request.key]["reply"])
        self.heard[request.key] = request, text
        return text

    def _rests_on_a_blank(self, request: Request) -> bool:
        return BLANK in request.last or (request.role == "planner" and self.missing > 0)

    def is_stale(self) -> bool:
        """Whether a reply was written under another system message than today's."""
        return any(self._entries[key]["system"] != request.system for key, (request, _) in self.heard.items())

    def save(self) -> None:
        """Keeps the replies that were used: the plans in order, then the extractions."""
        used = [self._entries[key] for key in self.heard]
        used.sort(key=lambda entry: (entry["instruction"], entry["key"]) if "instruction" in entry else ())
        self._file.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps({"version": VERSION, "replies": used}, indent=1, ensure_ascii=False)
        self._file.write_text(text + "\n", encoding="utf-8")


def endpoint(base_url: str, name: str, api_key_env: str | None) -> Model:
    headers = {"Authorization": f"Bearer {os.environ[api_key_env]}"} if api_key_env else {}

    def complete(request: Request) -> str | None:
        url = f"{base_url.rstrip('/')}/chat/completions"
        try:
            response = httpx.post(url, json=request.body | {"model": name}, headers=headers, timeout=300)
            content: str | None = response.raise_for_status().json()["choices"][0]["message"].get("content")
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError) as error:
            print(f"{url} gave no reply; check --base-url, --model and the key: {error!r}", file=sys.stderr)
            return None
        return content

    return complete


def exchange(folder: Path) -> Model:
    """Writes each request to `NAME.request`, and gives the text of `NAME.reply` once that is there."""

    def complete(request: Request) -> str | None:
        name = folder / f"{request.role}-{request.system[:6]}-{request.key}"
        if name.with_suffix(".reply").exists():
            return name.with_suffix(".reply").read_text(encoding="utf-8-sig").strip()
        folder.mkdir(parents=True, exist_ok=True)
        name.with_suffix(".request").write_text(request.as_text(), encoding="utf-8")
        return None

    return complete
