"""Two ways to get new replies: from an endpoint, or through a folder."""

import json
import os
import sys
from pathlib import Path

import httpx

from .chat import Model, Request


def endpoint(base_url: str, name: str, api_key_env: str | None) -> Model:
    """Waits for as long as a reply takes. `{role}` in the model's name stands for the request's role."""
    headers = {"Authorization": f"Bearer {os.environ[api_key_env]}"} if api_key_env else {}
    url = f"{base_url.rstrip('/')}/chat/completions"

    def complete(request: Request) -> str | None:
        body = request.body | {"model": name.replace("{role}", request.role)}
        try:
            response = httpx.post(url, json=body, headers=headers, timeout=httpx.Timeout(None, connect=30))
            message = response.raise_for_status().json()["choices"][0]["message"]
            content: str | None = message.get("content")
            if "tools" not in body:
                return content
            calls = [call["function"] for call in message.get("tool_calls") or []]
            return json.dumps({"text": content or "", "calls": calls}, ensure_ascii=False)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError) as error:
            print(f"{url} gave no reply; check --base-url, --model and the key: {error!r}", file=sys.stderr)
            return None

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
