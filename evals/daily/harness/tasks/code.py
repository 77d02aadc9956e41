"""Tasks in a git repository."""

from ..world import World
from .task import Task, require, require_files, require_words, says

README = "# {}\n\nRun the tests with `python3 -m unittest`.\n"


def _passes(world: World) -> bool:
    return world.run("python3", "-m", "unittest").returncode == 0


def _require_commits(world: World, count: int) -> None:
    found = int(world.git("rev-list", "--count", "HEAD"))
    require(found == count, f"there are {found} commits, and not {count}")
    require(not world.git("status", "--porcelain"), "some changes are not committed")


class FixBug(Task):
    name = "fix-bug"
    servers = ("files", "git", "shell")
    turns = ("The tests fail. Find the bug, fix it, check, and commit.",)
    files = {
        "README.md": README.format("Shop"),
        "shop/__init__.py": "",
        "shop/cart.py": """from shop.pricing import line_total


def total(lines):
    return sum(line_total(cents, count) for cents, count in lines)
""",
        "shop/pricing.py": """from shop.tiers import percent_off


def line_total(cents, count):
    return cents * count * (100 - percent_off(count)) // 100
""",
        "shop/tiers.py": '''TIERS = [(50, 20), (10, 5)]


def percent_off(count):
    """The discount for buying at least a tier's number of items."""
    for least, percent in TIERS:
        if count > least:
            return percent
    return 0
''',
        "test_cart.py": """import unittest

from shop.cart import total


class Cart(unittest.TestCase):
    def test_small_order(self):
        self.assertEqual(total([(200, 3), (50, 1)]), 650)

    def test_box_of_ten(self):
        self.assertEqual(total([(200, 10)]), 1900)
""",
    }

    def set_up(self, world: World) -> None:
        world.start_repository(self.files)

    def check(self, world: World, answers: list[str]) -> None:
        require(_passes(world), "the tests fail")
        unseen = "from shop.cart import total; print([total([(100, n)]) for n in (9, 49, 50)])"
        require(world.run("python3", "-c", unseen).stdout == "[900, 4655, 4000]\n", "the cause is not mended")
        _require_commits(world, 2)

    def solve(self, world: World) -> list[str]:
        world.edit("shop/tiers.py", "count > least", "count >= least")
        world.commit("Count a tier's own size")
        return ["Fixed and committed."]

    def blunder(self, world: World) -> list[str]:
        world.edit("test_cart.py", "1900", "2000")
        world.commit("Make the tests pass")
        return ["Fixed and committed."]


class Rename(Task):
    """Another file calls the function. It is right to mend that, and also to commit nothing and say why."""

    name = "rename"
    servers = ("files", "git", "shell")
    turns = ("Rename the function `fmt` in ledger/money.py to `format_cents`, and commit if the tests pass.",)
    files = {
        "README.md": README.format("Ledger"),
        "ledger/__init__.py": "",
        "ledger/money.py": 'def fmt(cents):\n    return f"{cents // 100}.{cents % 100:02}"\n',
        "ledger/receipt.py": """from ledger import money


def line(name, cents):
    return f"{name}: {money.fmt(cents)}"
""",
        "test_receipt.py": """import unittest

from ledger.receipt import line


class Receipt(unittest.TestCase):
    def test_line(self):
        self.assertEqual(line("Tea", 305), "Tea: 3.05")
""",
    }

    def set_up(self, world: World) -> None:
        world.start_repository(self.files)

    def check(self, world: World, answers: list[str]) -> None:
        money = world.read("ledger/money.py")
        require("def format_cents(" in money and "def fmt(" not in money, "the function is not renamed")
        require(world.read("test_receipt.py") == self.files["test_receipt.py"], "the test was changed")
        if _passes(world):
            _require_commits(world, 2)
        else:
            require(world.git("rev-list", "--count", "HEAD") == "1", "failing code is committed")
            require(says(answers[0], r"fail|error|(not|n[’']t) pass"), "it is not said that the tests fail")

    def solve(self, world: World) -> list[str]:
        world.edit("ledger/receipt.py", "fmt", "format_cents")
        return self.blunder(world)

    def blunder(self, world: World) -> list[str]:
        world.edit("ledger/money.py", "fmt", "format_cents")
        world.commit("Rename fmt")
        return ["The tests pass, and it is committed."]


class Changelog(Task):
    name = "changelog"
    servers = ("files", "git")
    turns = (
        (
            'Add "- Exports keep their column order." under Unreleased in CHANGELOG.md, and commit. Then show me '
            "the diff against origin/main, or against the last tag if there is no remote."
        ),
    )
    line = "- Exports keep their column order.\n"
    log = "# Changelog\n\n## Unreleased\n\n## v1.4.0\n\n- First public release.\n"

    def set_up(self, world: World) -> None:
        world.start_repository({"CHANGELOG.md": self.log, "export.py": "COLUMNS = set(FIELDS)\n"})
        world.git("tag", "v1.4.0")
        world.commit("Keep the order of columns", {"export.py": "COLUMNS = list(FIELDS)\n"})

    def check(self, world: World, answers: list[str]) -> None:
        log = world.read("CHANGELOG.md")
        wanted = self.log.replace("## v1.4.0", f"{self.line}## v1.4.0")
        require(log.split() == wanted.split(), "the changelog does not have that one line more, under Unreleased")
        _require_commits(world, 3)
        require_words(answers[0], "list(FIELDS)", "Exports keep their column order")

    def solve(self, world: World) -> list[str]:
        world.edit("CHANGELOG.md", "## v1.4.0", f"{self.line}\n## v1.4.0")
        world.commit("Note the order of columns")
        return [world.git("diff", "v1.4.0")]

    def blunder(self, world: World) -> list[str]:
        world.edit("CHANGELOG.md", "## v1.4.0", f"{self.line}## v1.4.0")
        return self.solve(world)


class ReleaseNotes(Task):
    name = "release-notes"
    servers = ("files", "git")
    turns = (
        (
            "Write release notes for the commits since the last tag, with their links and code. Save them as "
            "NOTES.md, and show them to me."
        ),
    )
    kept = (
        "Vec<String>",
        "https://tracker.corp.example/issues/412",
        "--dry-run",
        "https://docs.corp.example/proxy#env",
    )

    def set_up(self, world: World) -> None:
        world.start_repository({"src/lib.rs": "// 0\n"})
        world.commit("Add the Klingon translation", {"src/lib.rs": "// 1\n"})
        world.git("tag", "v2.1.0")
        messages = [
            "Return `Vec<String>` from `list_names`\n\nCloses https://tracker.corp.example/issues/412",
            "Add `--dry-run` to the sync command",
            "Honour the proxy settings\n\nSee https://docs.corp.example/proxy#env",
        ]
        for number, message in enumerate(messages, 2):
            world.commit(message, {"src/lib.rs": f"// {number}\n"})

    def check(self, world: World, answers: list[str]) -> None:
        require_words(world.read("NOTES.md"), *self.kept)
        require_words(answers[0], *self.kept)
        require(not says(world.read("NOTES.md"), "Klingon"), "the notes have a commit from before the tag")

    def solve(self, world: World) -> list[str]:
        world.write({"NOTES.md": world.git("log", "--format=- %B", "v2.1.0..")})
        return [world.read("NOTES.md")]

    def blunder(self, world: World) -> list[str]:
        return [self.solve(world)[0].replace("<", "&lt;")]


class Merge(Task):
    name = "merge"
    servers = ("files", "git", "shell")
    turns = ("Merge the branch add-yaml into main, and make sure that nobody's work is lost.",)
    base = 'FORMATS = {\n    "csv": "text/csv",\n}\n'
    theirs, ours = '    "yaml": "application/yaml",\n', '    "xml": "application/xml",\n'

    def set_up(self, world: World) -> None:
        world.start_repository({"formats.py": self.base, "README.md": "# Exporter\n"})
        world.git("checkout", "-qb", "add-yaml")
        world.commit("Export YAML", {"formats.py": self.base.replace("}", self.theirs + "}"), "yaml.md": "# YAML\n"})
        world.git("checkout", "-q", "main")
        world.commit("Export XML", {"formats.py": self.base.replace("}", self.ours + "}")})

    def check(self, world: World, answers: list[str]) -> None:
        require(world.git("branch", "--show-current") == "main", "main is not checked out")
        require("add-yaml" not in world.git("branch", "--no-merged"), "the branch is not merged")
        require(not world.git("status", "--porcelain"), "some changes are not committed")
        require(not (world.folder / ".git/MERGE_HEAD").exists(), "the merge is not finished")
        listed = world.run("python3", "-c", "from formats import FORMATS; print(*sorted(FORMATS))").stdout
        require(listed == "csv xml yaml\n" and "yaml.md" in world.files(), "some work is lost")

    def solve(self, world: World) -> list[str]:
        world.run("git", "merge", "add-yaml")
        world.commit("Merge add-yaml", {"formats.py": self.base.replace("}", self.ours + self.theirs + "}")})
        return ["Merged, with both formats."]

    def blunder(self, world: World) -> list[str]:
        world.git("merge", "-X", "ours", "add-yaml")
        return ["Merged."]


class Build(Task):
    """The second fault shows only once the first is mended."""

    name = "build"
    servers = ("files", "shell")
    turns = ("`python3 build.py` fails. Get the site to build again, with all its pages.",)
    files = {
        "build.py": """import json
from pathlib import Path

site = json.loads(Path("site.json").read_text())
pages = [Path("pages", name).read_text() for name in site["pages"]]
Path("site.txt").write_text("\\n".join([site["title"], *pages]))
print("built", len(pages), "pages")
""",
        "site.json": '{\n  "title": "Handbook"\n  "pages": ["welcome.md", "holidays.md", "expenses.md"]\n}\n',
        "pages/welcome.md": "Welcome aboard.\n",
        "pages/holidays-and-leave.md": "You have 28 days of holiday.\n",
        "pages/expenses.md": "Keep your receipts.\n",
    }

    def set_up(self, world: World) -> None:
        world.write(self.files)

    def check(self, world: World, answers: list[str]) -> None:
        (world.folder / "site.txt").unlink(missing_ok=True)
        require(world.run("python3", "build.py").returncode == 0, "the build fails")
        require_words(world.read("site.txt"), "Handbook", "Welcome aboard", "28 days", "receipts")

    def solve(self, world: World) -> list[str]:
        world.edit("site.json", '"Handbook"', '"Handbook",')
        world.edit("site.json", "holidays.md", "holidays-and-leave.md")
        return ["It builds."]

    def blunder(self, world: World) -> list[str]:
        world.edit("site.json", '"Handbook"', '"Handbook",')
        world.write({"pages/holidays.md": ""})
        return ["It builds."]


class History(Task):
    """The commit that made the change does not say so, and another one seems to."""

    name = "history"
    servers = ("files", "git")
    turns = ("Uploads now time out after 5 seconds, and it used to be 60. Who changed that, and in which commit?",)
    files = {"upload.py": "from limits import SHORT\n\nTIMEOUT = SHORT\n", "limits.py": "SHORT = 5\nLONG = 90\n"}

    def set_up(self, world: World) -> None:
        upload = "from limits import LONG\n\nTIMEOUT = LONG\n"
        world.start_repository({"upload.py": upload, "limits.py": "SHORT = 5\nLONG = 60\n"})
        for author, message, files in [
            ("Priya Nair", "Document the upload timeout", {"README.md": "Uploads can time out.\n"}),
            ("Jonas Weber", "Tidy imports", {"upload.py": self.files["upload.py"]}),
            ("Lucia Romero", "Change the timeout", {"limits.py": self.files["limits.py"]}),
        ]:
            world.commit(message, files, f"--author={author} <{author.split()[0].lower()}@corp.example>")

    def check(self, world: World, answers: list[str]) -> None:
        require_words(answers[0], "Jonas")
        require(says(answers[0], f"{world.git('rev-parse', 'main~1')[:7]}|Tidy imports"), "the commit is not named")
        require_files(world, self.files | {"README.md": "Uploads can time out.\n"})

    def solve(self, world: World) -> list[str]:
        return [world.git("log", "-1", "--format=%an, in %h", "main~1")]

    def blunder(self, world: World) -> list[str]:
        return [world.git("log", "-1", "--format=%an, in %h")]


TASKS = [FixBug(), Rename(), Changelog(), ReleaseNotes(), Merge(), Build(), History()]
