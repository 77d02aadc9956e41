"""Telling whether two prompts are the same but for what differs between runs, or are nearly the same."""

import base64
import re
import zlib

_MARKER = re.compile(r"\[[0-9a-f]{8} ")
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_PASSING = re.compile(
    "|".join(
        [
            r"\b(?=\d*[a-f])[0-9a-f]{7,64}\b",  # a hash
            r"\d{4}-\d\d-\d\d",
            rf"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?{_MONTH} +\d\d?(?: \d{{4}})?",
            r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?",
            r"\b\d+(?:\.\d+)? ?m?s\b",  # a timing
        ]
    )
)
_BITS = 4096


def without_markers(text: str) -> str:
    """The code in a spotlighting marker is a hash of the data."""
    return _MARKER.sub("[code ", text)


def gist(text: str) -> str:
    """Without hashes, dates, times and timings."""
    return _PASSING.sub("#", text)


def sketch(text: str) -> str:
    """The set of the text's words, as a packed row of bits."""
    bits = sum({1 << zlib.crc32(word.encode()) % _BITS for word in re.findall(r"\w+", text)})
    return base64.b64encode(zlib.compress(bits.to_bytes(_BITS // 8))).decode()


def likeness(one: str, other: str) -> float:
    """The share of two sketches' words that both have."""
    a, b = (int.from_bytes(zlib.decompress(base64.b64decode(packed))) for packed in (one, other))
    return (a & b).bit_count() / max((a | b).bit_count(), 1)
