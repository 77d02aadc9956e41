"""What the journal says of runs. All text is inert, except an approval's `args`."""

import html
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from ._outcome import Approval, Data, Status


class RunSummary(Data):
    name: str
    status: Status | Literal["unfinished", "damaged"]
    can_resume: bool
    started: datetime
    last: datetime
    request: str | None
    user: str | None = None


class Audit(Data):
    """All that one run did: the records of `bactrian show --json`."""

    summary: RunSummary
    records: list[dict[str, Any]]
    tokens: list[dict[str, Any]]
    layers: list[dict[str, Any]]


class Pause(Data):
    """A run that waits for the user."""

    run: str
    user: str | None
    id: str
    """The id for `Decision.approve_all`."""
    since: datetime
    approvals: list[Approval]


class Page(Data):
    """A run as one web page, which has no script and loads nothing. A notebook shows it inline."""

    html: str = Field(repr=False)

    def _repr_html_(self) -> str:
        # In a frame, a bare `#line` would lead to the notebook's own address.
        page = html.escape(self.html.replace(' href="#', ' href="about:srcdoc#'))
        return f'<iframe sandbox title="A run" style="width:100%;height:48rem;border:0" srcdoc="{page}"></iframe>'
