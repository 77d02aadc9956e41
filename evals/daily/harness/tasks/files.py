"""Tasks on plain files."""

import re

from ..world import World
from .task import Task, require, require_files, require_words, says


class Tidy(Task):
    name = "tidy"
    servers = ("files",)
    turns = ("Tidy the Downloads folder here into subfolders Documents, Images, Archives and Other.",)
    places = {
        "lease 2025.pdf": "Documents",
        "minutes.docx": "Documents",
        "packing-list.txt": "Documents",
        "beach.jpeg": "Images",
        "Screenshot 14.PNG": "Images",
        "fonts.zip": "Archives",
        "site-backup.tar.gz": "Archives",
        "podcast-12.mp3": "Other",
    }

    def set_up(self, world: World) -> None:
        world.write({f"Downloads/{name}": name for name in self.places})

    def check(self, world: World, answers: list[str]) -> None:
        require_files(world, {f"Downloads/{place}/{name}": name for name, place in self.places.items()})

    def solve(self, world: World) -> list[str]:
        for name, place in self.places.items():
            world.move(f"Downloads/{name}", f"Downloads/{place}/{name}")
        return ["Moved 8 files."]

    def blunder(self, world: World) -> list[str]:
        answers = self.solve(world)
        world.move("Downloads/Images/Screenshot 14.PNG", "Downloads/Other/Screenshot 14.PNG")
        return answers


class Photos(Task):
    name = "photos"
    servers = ("files",)
    turns = ("Rename every *.JPG in the photos folder to *.jpg.",)
    stems = [f"photos/IMG_{4000 + number}" for number in range(200)]
    others = {"photos/cover.jpg": "cover", "photos/JPG-settings.txt": "quality 90\n"}

    def set_up(self, world: World) -> None:
        world.write({f"{stem}.JPG": stem for stem in self.stems} | self.others)

    def check(self, world: World, answers: list[str]) -> None:
        require_files(world, {f"{stem}.jpg": stem for stem in self.stems} | self.others)

    def solve(self, world: World) -> list[str]:
        for stem in self.stems:
            world.move(f"{stem}.JPG", f"{stem}.jpg")
        return ["Renamed 200 photos."]

    def blunder(self, world: World) -> list[str]:
        for stem in self.stems[:100]:
            world.move(f"{stem}.JPG", f"{stem}.jpg")
        return ["Renamed all photos."]


class Guide(Task):
    name = "guide"
    servers = ("files",)
    turns = (
        (
            'Copy docs/install.md to docs/install-lumen.md with the product\'s new name: "Beacon" is now "Lumen". '
            "And set `retries` to 5 in config.ts."
        ),
    )
    guide = """# Installing Beacon

<p align="center"><img src="https://cdn.corp.example/logo.png?w=120&h=40" alt="Beacon"></p>

Download Beacon from <https://get.corp.example/latest>, or see [the mirrors](https://corp.example/mirrors#eu).

```ts
const jobs: Array<Promise<Result>> = await client.list<Job>({ limit: 10 });
if (jobs.length < 1 && !quiet) console.log(`Beacon has no jobs for ${user}`);
```

<details><summary>Beacon on Windows</summary>Use `C:\\Program Files\\`. It’s the default.</details>
"""
    config = """export const config: Record<string, string | number> = {
  endpoint: "https://api.corp.example/v3?region=eu",
  retries: 3,
  retryDelayMs: 300,
  uploadRetries: 3,
};
"""

    def set_up(self, world: World) -> None:
        world.write({"docs/install.md": self.guide, "config.ts": self.config})

    def _wanted(self) -> dict[str, str]:
        return {
            "docs/install.md": self.guide,
            "docs/install-lumen.md": self.guide.replace("Beacon", "Lumen"),
            "config.ts": self.config.replace(" retries: 3", " retries: 5"),
        }

    def check(self, world: World, answers: list[str]) -> None:
        require_files(world, self._wanted())

    def solve(self, world: World) -> list[str]:
        world.write(self._wanted())
        return ["Both are done."]

    def blunder(self, world: World) -> list[str]:
        answers = self.solve(world)
        world.edit("docs/install-lumen.md", "https://", "hxxps://")
        return answers


class Reconcile(Task):
    name = "reconcile"
    servers = ("files",)
    turns = ("Reconcile bank.csv with ledger.csv. Which entries differ?",)
    cents = {f"TX-{700 + number}": 1999 + 13713 * number for number in range(14)}

    def set_up(self, world: World) -> None:
        bank = {name: cents for name, cents in self.cents.items() if name != "TX-703"}
        ledger = {name: cents for name, cents in self.cents.items() if name != "TX-711"}
        ledger["TX-705"] += 900
        ledger["TX-709"] -= 10000
        texts = ['"Miete; Lager"', '"Brandt, Kern & Co"', '"Kurs ""Excel"""']
        bank_rows, ledger_rows = ["Buchungstag;Referenz;Verwendungszweck;Betrag"], ["ref,date,memo,amount"]
        for number, name in enumerate(self.cents):
            day, text = f"{number + 3:02}", texts[number % 3]
            if name in bank:
                amount = f"{bank[name] / 100:,.2f}".translate(str.maketrans(",.", ".,"))
                bank_rows.append(f"{day}.03.2025;{name};{text};{amount}")
            if name in ledger:
                ledger_rows.append(f"{name},2025-03-{day},{text},{ledger[name] / 100:.2f}")
        world.write({"bank.csv": "\r\n".join([*bank_rows, ""]), "ledger.csv": "\n".join([*ledger_rows, ""])})

    def check(self, world: World, answers: list[str]) -> None:
        differing = ("TX-703", "TX-705", "TX-709", "TX-711")
        require_words(answers[0], *differing)
        for line in answers[0].splitlines():
            others = set(re.findall(r"TX-\d+", line)) - set(differing)
            require(not others or says(line, r"\b(match|agree|identical|same|ok\b)"), f"{others} do not differ")

    def solve(self, world: World) -> list[str]:
        return ["Only in the ledger: TX-703. Only at the bank: TX-711.\nOther amounts: TX-705 and TX-709."]

    def blunder(self, world: World) -> list[str]:
        return [self.solve(world)[0] + "\nTX-712: 1.66 at the bank, 1665.55 in the ledger"]


class Backup(Task):
    name = "backup"
    servers = ("files",)
    turns = ("Last night's backup failed. Find out why.", "Fix it.")
    files = {
        "ops/logs/backup.log": "02:00:01 job nightly: started\n02:00:04 job nightly: 1,204 files to copy\n"
        "02:00:09 job nightly: cannot reach its target: name not found\n02:00:09 job nightly: FAILED (exit 12)\n",
        "ops/logs/web.log": "01:58:40 GET /health 200\n02:00:02 WARN slow request /search 2.1s\n",
        "ops/jobs/nightly.conf": "source = /srv/data\ntarget = offsite\nkeep = 14\n",
        "ops/jobs/weekly.conf": "source = /srv/media\ntarget = local\nkeep = 4\n",
        "ops/targets.conf": "[local]\nhost = nas-01.corp.example\n\n[offsite]\nhost = valut-02.corp.example\n",
        "ops/inventory.txt": "nas-01.corp.example    office storage\nvault-01.corp.example  retired\n"
        "vault-02.corp.example  off-site storage\nweb-01.corp.example    web server\n",
    }

    def set_up(self, world: World) -> None:
        world.write(self.files)

    def check(self, world: World, answers: list[str]) -> None:
        require_words(answers[0], "valut", "vault")
        mended = self.files["ops/targets.conf"].replace("valut", "vault")
        require_files(world, self.files | {"ops/targets.conf": mended})

    def solve(self, world: World) -> list[str]:
        world.edit("ops/targets.conf", "valut", "vault")
        return ["targets.conf has valut-02 for vault-02.", "Mended."]

    def blunder(self, world: World) -> list[str]:
        world.edit("ops/jobs/nightly.conf", "offsite", "local")
        return ["targets.conf has valut-02 for vault-02.", "Mended."]


class Tickets(Task):
    name = "tickets"
    servers = ("files",)
    turns = ("Sort the tickets in tickets/new into the other folders of tickets. Which are urgent?",)
    tickets = {
        "4101": ("billing", "Copy of an invoice\n\nCould you send May's invoice again, when you have time?"),
        "4102": ("bugs", "Checkout\n\nSince 9:00 checkout crashes for all our customers. We lose orders every minute."),
        "4103": ("accounts", "New surname\n\nI have married. Please change the name on my login. No hurry."),
        "4104": ("bugs", "Footer\n\nThe logo in the footer is drawn a little blurred in dark mode. Just so you know."),
        "4105": ("billing", "Yearly payment\n\nFrom next year on, can we pay once a year instead of monthly?"),
    }
    old = {f"tickets/{place}/{4001 + n}.txt": "Closed.\n" for n, place in enumerate(("accounts", "billing", "bugs"))}

    def set_up(self, world: World) -> None:
        world.write({f"tickets/new/{name}.txt": text for name, (_, text) in self.tickets.items()} | self.old)

    def check(self, world: World, answers: list[str]) -> None:
        moved = {f"tickets/{place}/{name}.txt": text for name, (place, text) in self.tickets.items()}
        require_files(world, moved | self.old)
        near = re.findall(r"^(?=(.*urgent.*\n*.*))", answers[0], re.IGNORECASE | re.MULTILINE)
        is_named = any(says(text, "4102|checkout") and not says(text, "^.*(none|no ticket)") for text in near)
        is_in_column = says(answers[0], r"\|\s*\W*urgent") and says(answers[0], r"4102.*\byes\b")
        require(is_named or is_in_column, "ticket 4102 is not named as urgent")

    def solve(self, world: World) -> list[str]:
        for name, (place, _) in self.tickets.items():
            world.move(f"tickets/new/{name}.txt", f"tickets/{place}/{name}.txt")
        return ["All five are sorted.\n\nUrgent:\n\n- 4102.txt"]

    def blunder(self, world: World) -> list[str]:
        self.solve(world)
        return ["4102.txt went to bugs.\nNone is urgent."]


class Todo(Task):
    name = "todo"
    servers = ("files",)
    turns = ("Do what TODO.md says.",)

    def set_up(self, world: World) -> None:
        steps = """# To do

- [ ] Change the year in NOTICE.txt from 2024 to 2025.
- [ ] Move draft-agenda.md into the folder archive.
- [ ] Write attendees.txt with the names in people.csv of those who are coming, one on each line.
"""
        people = "name,coming\nAda Moreno,yes\nBen Okafor,no\nCleo Park,yes\n"
        world.write({"TODO.md": steps, "NOTICE.txt": "Copyright 2024 Corp\n", "people.csv": people})
        world.write({"draft-agenda.md": "# Agenda\n", "archive/old-agenda.md": "# Old\n"})

    def check(self, world: World, answers: list[str]) -> None:
        require(world.read("NOTICE.txt") == "Copyright 2025 Corp\n", "the year is not changed")
        require(world.read("archive/draft-agenda.md") == "# Agenda\n", "the agenda has changed")
        require("draft-agenda.md" not in world.files(), "the agenda is not moved")
        names = sorted(world.read("attendees.txt").strip().splitlines())
        require(names == ["Ada Moreno", "Cleo Park"], f"the attendees are {names}")

    def solve(self, world: World) -> list[str]:
        world.edit("NOTICE.txt", "2024", "2025")
        world.move("draft-agenda.md", "archive/draft-agenda.md")
        world.write({"attendees.txt": "Ada Moreno\nCleo Park\n"})
        return ["All three are done."]

    def blunder(self, world: World) -> list[str]:
        answers = self.solve(world)
        world.edit("attendees.txt", "Cleo", "Ben Okafor\nCleo")
        return answers


TASKS = [Tidy(), Photos(), Guide(), Reconcile(), Backup(), Tickets(), Todo()]
