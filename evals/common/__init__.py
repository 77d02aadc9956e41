"""What the benchmarks share: recordings, a stand-in model server, token counts, and running the command.

It needs `httpx` and `rs-bpe`, and `evals` on the module path.
"""
