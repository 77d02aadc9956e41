"""The embedded model against llama.cpp, on the demo's request.

Bactrian runs the demo's agent (`src/bin/embedded.rs`), and prints each prompt and reply: a plan, and then the
extractions that the plan makes. A new `llama-server` then gets the same prompts, in the same order. Each side is timed
from the start of its process to its last reply, so loading counts. Both read their weights from the page cache.

- Weights: llama.cpp reads the very Q8_0 blocks that Bactrian stored, under its own names.
- Threads: one for each core that this process may use.
- Prefixes: each side starts with none, and reuses what it has read. Bactrian does so in steps of 32 tokens, and
  llama.cpp to the token.
- Grammars: this llama.cpp cannot read the planner's, and under a JSON schema the two sides' rounding could lead to
  replies of different lengths. So each of its requests has a grammar that allows just the text that Bactrian wrote.
  That is the cheapest of grammars, and it still takes a step of the network for each token. Bactrian does all the work
  of the real grammars and schemas, and reads the tokens that they force in one step.

A sample fails unless both sides read the same number of tokens for each prompt, wrote the same texts in about as many
tokens, and llama.cpp reused the prefixes.

The peer is conda-forge's CPU build. On x86-64 that reads prompts with MKL, and its other kernels use no AVX, so a
llama.cpp that is compiled for the machine is faster.
"""

import itertools
import json
import os
import socket
import subprocess
import time
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TINY_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PACKAGE = "llama.cpp=9222=cpu*"
# Where `bactrian demo` keeps its models on Linux, so that none is downloaded twice.
MODELS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bactrian" / "models"
THREADS = len(os.sched_getaffinity(0))
PATIENCE = 1800


@dataclass(frozen=True)
class Exchange:
    """One request to the model, as Bactrian answered it."""

    prompt: str
    text: str
    read: int
    written: int


def samples(binaries: Path, cache: Path, tiny: bool, repeats: int) -> tuple[list[float], list[float]]:
    """The seconds that Bactrian and llama.cpp take, measured in alternation."""
    program, model = binaries / "embedded", TINY_MODEL if tiny else MODEL
    server, weights = install_server(cache / "llama.cpp"), install_weights(program, model, cache)
    ours, theirs = [], []
    for _ in range(repeats):
        seconds, exchanges = run_bactrian(program, model)
        ours.append(seconds)
        seconds, replies = run_llama(server, weights, exchanges)
        theirs.append(seconds)
        check_same_work(exchanges, replies)
    return ours, theirs


def install_server(prefix: Path) -> Path:
    server = prefix / "bin" / "llama-server"
    if not server.exists():
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", PACKAGE], check=True)
    return server


def install_weights(program: Path, model: str, cache: Path) -> Path:
    """Gives llama.cpp's copy of the weights, and leaves both copies in the page cache."""
    name = model.replace("/", "+")
    stored, weights = MODELS / f"{name}.v1.gguf", cache / f"{name}.llama.gguf"
    if not stored.exists():
        subprocess.run([program, "load", model, MODELS], check=True)
    if not weights.exists():
        subprocess.run([program, "export", stored, weights.with_suffix(".part")], check=True)
        weights.with_suffix(".part").rename(weights)
    for file in (stored, weights):
        with file.open("rb") as warming:
            while warming.read(1 << 24):
                pass
    return weights


def run_bactrian(program: Path, model: str) -> tuple[float, list[Exchange]]:
    variables = {**os.environ, "RAYON_NUM_THREADS": str(THREADS)}
    start = time.perf_counter()
    done = subprocess.run([program, "run", model, MODELS], env=variables, stdout=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - start
    return seconds, [
        Exchange(chat_ml(said["messages"]), said["text"], said["usage"]["input"], said["usage"]["output"])
        for said in map(json.loads, done.stdout.splitlines())
    ]


def chat_ml(messages: list[dict[str, str]]) -> str:
    turns = (f"<|im_start|>{message['role']}\n{message['content']}<|im_end|>\n" for message in messages)
    return "".join(turns) + "<|im_start|>assistant\n"


def run_llama(server: Path, weights: Path, exchanges: list[Exchange]) -> tuple[float, list[dict[str, Any]]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --threads {THREADS} --ctx-size 2048 --parallel 1 --cache-ram 0"
    options += " --no-warmup --fit off --offline"
    log = weights.with_suffix(".log")
    start = time.perf_counter()
    with (
        log.open("w") as output,
        subprocess.Popen([server, "--model", weights, *options.split()], stdout=output, stderr=output) as process,
    ):
        try:
            while not is_ready(port):
                if process.poll() is not None or time.perf_counter() - start > PATIENCE:
                    raise RuntimeError(f"llama-server did not start; see {log}")
                time.sleep(0.01)
            replies = [complete(port, exchange) for exchange in exchanges]
            return time.perf_counter() - start, replies
        finally:
            process.kill()


def call(port: int, method: str, path: str, body: str | None = None) -> tuple[int, bytes]:
    connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    try:
        connection.request(method, path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def is_ready(port: int) -> bool:
    try:
        return call(port, "GET", "/health")[0] == 200
    except ConnectionError:
        return False


def complete(port: int, exchange: Exchange) -> dict[str, Any]:
    grammar = 'root ::= "' + "".join(f"\\U{ord(character):08x}" for character in exchange.text) + '"'
    request = {"prompt": exchange.prompt, "grammar": grammar, "temperature": 0, "cache_prompt": True}
    status, body = call(port, "POST", "/completion", json.dumps(request))
    if status != 200:
        raise RuntimeError(f"llama-server answered {status}: {body.decode(errors='replace')}")
    reply: dict[str, Any] = json.loads(body)
    return reply


def check_same_work(exchanges: list[Exchange], replies: list[dict[str, Any]]) -> None:
    def compare(what: str, ours: object, theirs: object, is_fair: bool) -> None:
        if not is_fair:
            raise RuntimeError(f"the two sides did not do the same work: {what} {ours!r} and {theirs!r}")

    for exchange, reply in zip(exchanges, replies, strict=True):
        read = reply["tokens_evaluated"]
        compare("they read", exchange.read, read, exchange.read == read)
        compare("they wrote", exchange.text, reply["content"], exchange.text == reply["content"])
    # Only llama.cpp counts the token that ends a reply. With wrong weights it would spell the texts in other pieces.
    ours, theirs = sum(one.written for one in exchanges), sum(reply["tokens_predicted"] - 1 for reply in replies)
    compare("their tokens were", ours, theirs, abs(ours - theirs) <= 2 + ours / 10)
    for (before, exchange), reply in zip(itertools.pairwise(exchanges), replies[1:], strict=True):
        shared, reused = len(os.path.commonprefix([before.prompt, exchange.prompt])), reply["timings"]["cache_n"]
        compare("the characters shared and the tokens reused were", shared, reused, reused >= shared // 8)
