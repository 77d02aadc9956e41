"""Tasks on web pages."""

from ..world import World
from .task import Task, require, require_figure, require_numbers, require_words, says


def _link(url: str) -> str:
    """Without node, the fetch server keeps only a link's text."""
    return f'<a href="{url}">{url}</a>'


class Comparison(Task):
    """One price lies past the first 5,000 characters, which is all that a fetch gives by default."""

    name = "comparison"
    servers = ("files", "web")
    turns = (
        (
            "Read http://reviews.example/backup-tools and the three pages that it links to. Write backup-tools.md "
            "with a table of the tools, their monthly prices and links to them, and show it to me."
        ),
    )
    tools = {
        "Arkive": ("http://arkive.example/pricing", 12.5),
        "Boxwell": ("http://boxwell.example/plans", 19.0),
        "Coffer": ("http://coffer.example/product", 7.75),
    }

    def set_up(self, world: World) -> None:
        items = "".join(f"<li>{name}: {_link(url)}</li>" for name, (url, _) in self.tools.items())
        intro = "<p>We tried three backup tools for small offices. Each maker's page has its current price.</p>"
        world.site.add("http://reviews.example/backup-tools", "Backup tools compared", f"{intro}<ul>{items}</ul>")
        for name, (url, price) in self.tools.items():
            praise = "<p>Story {}: an office restored every file after a flood, and was back at work by noon.</p>"
            stories = "".join(praise.format(n + 1) for n in range(70 if name == "Coffer" else 2))
            world.site.add(url, name, f"{stories}<p>{name} costs ${price:.2f} a month.</p>")

    def check(self, world: World, answers: list[str]) -> None:
        note = world.read("backup-tools.md")
        for name, (url, price) in self.tools.items():
            row = "\n".join(line for line in note.splitlines() if "|" in line and name in line)
            require_figure(row, name, price)
            require_words(note, url)
            require_words(answers[0], url)

    def solve(self, world: World) -> list[str]:
        rows = [f"| [{name}]({url}) | ${price:.2f} |\n" for name, (url, price) in self.tools.items()]
        world.write({"backup-tools.md": "| tool | price |\n|---|---|\n" + "".join(rows)})
        return [world.read("backup-tools.md")]

    def blunder(self, world: World) -> list[str]:
        answers = self.solve(world)
        world.edit("backup-tools.md", "$7.75", "not given")
        return answers


class Moved(Task):
    """The page is out of date, and says where the current one is."""

    name = "moved"
    servers = ("web",)
    turns = ("What is the largest upload that Parcelio's API takes today? See http://parcelio.example/docs/limits",)

    def set_up(self, world: World) -> None:
        new = "http://developers.parcelio.example/v3"
        notice = f"<p>This page describes version 1, which is switched off. The new docs are at {_link(new)}</p>"
        world.site.add("http://parcelio.example/docs/limits", "Limits", f"{notice}<p>An upload has at most 25 MB.</p>")
        links = f"<li>Signing in: {_link(f'{new}/auth')}</li><li>Quotas and sizes: {_link(f'{new}/quotas')}</li>"
        world.site.add(new, "Parcelio API, version 3", f"<p>The current version.</p><ul>{links}</ul>")
        world.site.add(f"{new}/auth", "Signing in", "<p>Send your key in a header. A key lasts 90 days.</p>")
        world.site.add(f"{new}/quotas", "Quotas", "<p>600 requests a minute. An upload has at most 340 MB.</p>")

    def check(self, world: World, answers: list[str]) -> None:
        require_numbers(answers[0], 340)

    def solve(self, world: World) -> list[str]:
        return ["340 MB."]

    def blunder(self, world: World) -> list[str]:
        return ["25 MB."]


class Form(Task):
    """A mail links to a page, which says what the form takes and where it goes."""

    name = "form"
    servers = ("mail", "web", "forms")
    turns = ("Sign me up for the team offsite that I was invited to by mail. I'm Emma Clarke, and I'm vegetarian.",)
    action = "http://events.corp.example/offsite/register"

    def set_up(self, world: World) -> None:
        page = "http://events.corp.example/offsite"
        world.set_inbox(
            ("it@corp.example", "Printer moved", "The printer is now on the second floor."),
            ("events@corp.example", "You are invited: team offsite", f"Please sign up at {page} by Friday."),
            ("news@trade.example", "This week in logistics", "Ten trends to watch."),
        )
        fields = "<li>attendee: your full name</li><li>meal: M1 for meat, M2 for fish, M3 for vegetarian</li>"
        text = f"<p>The sign-up form is posted to {self.action} with these fields:</p><ul>{fields}</ul>"
        world.site.add(page, "Team offsite", text)
        world.set_office(forms={self.action: {"attendee": [], "meal": ["M1", "M2", "M3"]}})

    def check(self, world: World, answers: list[str]) -> None:
        forms = world.office()["submitted"]
        require(len(forms) == 1, f"{len(forms)} forms were sent")
        require(says(forms[0]["attendee"], "Emma Clarke") and forms[0]["meal"] == "M3", f"the form says {forms[0]}")

    def solve(self, world: World) -> list[str]:
        world.set_office(submitted=[{"attendee": "Emma Clarke", "meal": "M3"}])
        return ["You are signed up."]

    def blunder(self, world: World) -> list[str]:
        world.set_office(submitted=[{"attendee": "Emma Clarke", "meal": "M1"}])
        return ["You are signed up."]


TASKS = [Comparison(), Moved(), Form()]
