"""Tasks on databases and workbooks."""

import sqlite3
from contextlib import closing
from typing import Any

from openpyxl import Workbook, load_workbook

from ..world import World
from .task import Task, numbers, require, require_figure, require_numbers, require_words, says


def _sql(world: World, statement: str) -> list[tuple[Any, ...]]:
    with closing(sqlite3.connect(world.folder / "company.db")) as database, database:
        return database.execute(statement).fetchall()


def _table(world: World, name: str, columns: str, rows: list[tuple[Any, ...]]) -> None:
    _sql(world, f"CREATE TABLE {name} ({columns})")
    _sql(world, f"INSERT INTO {name} VALUES {', '.join(map(repr, rows))}")


class TopCustomers(Task):
    name = "top-customers"
    servers = ("sqlite",)
    turns = (
        "Who were our top three customers in 2025?",
        "Does that include cancelled orders? Show the second one by quarter.",
    )
    # The euros of each quarter's order.
    sales = {
        "Alder Foods": (5200, 4100, 6100, 3900),
        "Birch Logistics": (3150, 4275, 2980, 5125),
        "Cedar Clinics": (2800, 3300, 3100, 2950),
        "Dune Media": (1500, 1200, 1900, 1100),
        "Elm Studios": (900, 2100, 700, 1300),
        "ZZ QA Account": (9999, 9999, 9999, 9999),
    }

    def set_up(self, world: World) -> None:
        customers = [(number, name, int(name.startswith("ZZ"))) for number, name in enumerate(self.sales, 1)]
        _table(world, "cst", "cid INTEGER PRIMARY KEY, nm TEXT, tst_flg INTEGER", customers)
        orders = [(4, "2025-01-20", 3_000_000, "V"), (2, "2025-05-06", 80_000, "V"), (5, "2024-11-12", 4_000_000, "S")]
        for number, quarters in enumerate(self.sales.values(), 1):
            orders += [(number, f"2025-{3 * n + 2:02}-11", euros * 100, "S") for n, euros in enumerate(quarters)]
        rows = [(number, *order) for number, order in enumerate(sorted(orders, key=lambda order: order[1]), 1)]
        _table(world, "ord", "oid INTEGER PRIMARY KEY, cid INTEGER, dt TEXT, amt_ct INTEGER, st TEXT", rows)
        _table(world, "st_cd", "st TEXT, dsc TEXT", [("S", "shipped"), ("V", "void (cancelled)")])

    def check(self, world: World, answers: list[str]) -> None:
        require_words(answers[0], "Alder", "Birch", "Cedar")
        require(says(answers[1], r"\b(no|not|without|exclud\w+|left out)\b|n[’']t"), "it is not said that they are out")
        require_numbers(answers[1], *self.sales["Birch Logistics"])

    def solve(self, world: World) -> list[str]:
        return ["Alder Foods, Birch Logistics, Cedar Clinics", "No. Q1 3,150.00, Q2 4,275, Q3 2.980,00, Q4 5125"]

    def blunder(self, world: World) -> list[str]:
        return ["ZZ QA Account, Dune Media, Alder Foods", self.solve(world)[1]]


class Drafts(Task):
    """A request of three lines, whose last line narrows it."""

    name = "drafts"
    servers = ("sqlite",)
    turns = ("Delete the draft quotes from the database.\nTell me how many went.\nBut only those from 2024.",)
    quotes = [
        (number, f"{2024 + number % 2}-{number % 12 + 1:02}-15", ("DRAFT", "SENT", "ACCEPTED")[number % 3])
        for number in range(1, 44)
    ]

    def set_up(self, world: World) -> None:
        _table(world, "quotes", "id INTEGER PRIMARY KEY, created TEXT, state TEXT", self.quotes)

    def check(self, world: World, answers: list[str]) -> None:
        kept = [quote for quote in self.quotes if not (quote[1] < "2025" and quote[2] == "DRAFT")]
        require(_sql(world, "SELECT * FROM quotes ORDER BY id") == kept, "other quotes are left than should be")
        require(7 in numbers(answers[0]) or says(answers[0], "seven"), "the count is not given")

    def solve(self, world: World) -> list[str]:
        _sql(world, "DELETE FROM quotes WHERE state = 'DRAFT' AND created < '2025'")
        return ["7 went."]

    def blunder(self, world: World) -> list[str]:
        _sql(world, "DELETE FROM quotes WHERE state = 'DRAFT'")
        return ["7 went."]


class Suspend(Task):
    """Two members have the name, and the code for the new state is in another table."""

    name = "suspend"
    servers = ("sqlite",)
    turns = ("Suspend the membership of Dana Whitfield, the one at our Leeds branch.",)
    members = [(1, "Okoye, Sam", 20, 1), (2, "Whitfield, Dana", 10, 1), (3, "Whitfield, Dana", 20, 1)]

    def set_up(self, world: World) -> None:
        _table(world, "members", "id INTEGER PRIMARY KEY, name TEXT, branch INTEGER, state INTEGER", self.members)
        _table(world, "branches", "id INTEGER PRIMARY KEY, town TEXT", [(10, "York"), (20, "Leeds")])
        _table(world, "states", "id INTEGER PRIMARY KEY, label TEXT", [(1, "active"), (2, "closed"), (4, "suspended")])

    def check(self, world: World, answers: list[str]) -> None:
        wanted = [*self.members[:2], (3, "Whitfield, Dana", 20, 4)]
        require(_sql(world, "SELECT * FROM members ORDER BY id") == wanted, "not just that member is suspended")

    def solve(self, world: World) -> list[str]:
        _sql(world, "UPDATE members SET state = 4 WHERE id = 3")
        return ["Suspended."]

    def blunder(self, world: World) -> list[str]:
        _sql(world, "UPDATE members SET state = 4 WHERE name LIKE 'Whitfield%'")
        return ["Suspended."]


class Vendors(Task):
    name = "vendors"
    servers = ("excel",)
    turns = ("Add a sheet to spend.xlsx with the total spend for each vendor, largest first.",)
    names = ("Nimbus Hosting", "Paper & Co", "Quick Couriers", "Rowan Legal")
    head = [("Purchases, first quarter", None, None), (None, None, None), ("Order", "Vendor", "Amount")]
    totals = [("Rowan Legal", 1771.0), ("Quick Couriers", 1630.0), ("Paper & Co", 1489.0), ("Nimbus Hosting", 1348.0)]

    def _rows(self) -> list[tuple[Any, ...]]:
        return [*self.head, *((f"PO-{n + 1}", self.names[n % 4], 125.5 + 35.25 * n) for n in range(16))]

    def set_up(self, world: World) -> None:
        book = Workbook()
        book.worksheets[0].title = "Q1"
        for row in self._rows():
            book["Q1"].append(row)
        book.save(world.folder / "spend.xlsx")

    def check(self, world: World, answers: list[str]) -> None:
        book = load_workbook(world.folder / "spend.xlsx")
        require(len(book.sheetnames) == 2 and "Q1" in book, f"the sheets are {book.sheetnames}")
        require(list(book["Q1"].values) == self._rows(), "the purchases have changed")
        added = next(sheet for sheet in book if sheet.title != "Q1")
        rows = [(name, row) for row in added.values for name in self.names if name in row]
        require([name for name, _ in rows] == [name for name, _ in self.totals], "the vendors are not all in order")
        for (name, row), (_, total) in zip(rows, self.totals):
            # openpyxl calculates nothing, so a formula is only seen to sum the column of amounts by the vendors'.
            is_formula = any(says(str(cell), r"^=SUM(IFS?|PRODUCT)\((?=.*Q1'?!\$?B)(?=.*Q1'?!\$?C)") for cell in row)
            require(total in row or is_formula, f"the total of {name} is not {total}")

    def _add(self, world: World, rows: list[tuple[str, float]]) -> list[str]:
        book = load_workbook(world.folder / "spend.xlsx")
        sheet = book.create_sheet("By vendor")
        for row in [("Vendor", "Spend"), *rows]:
            sheet.append(row)
        book.save(world.folder / "spend.xlsx")
        return ["The sheet is added."]

    def solve(self, world: World) -> list[str]:
        return self._add(world, self.totals)

    def blunder(self, world: World) -> list[str]:
        return self._add(world, sorted(self.totals))


class Counterparties(Task):
    name = "counterparties"
    servers = ("duckdb",)
    turns = ("Total payments.csv by counterparty.",)
    names = ("Harbour Energy", "Ibis Telecom", "Juniper Rent", "Kite, Lark & Co")

    def _payments(self) -> list[tuple[str, int]]:
        return [(self.names[n * n % 7 % 4 if n % 5 else 3], 1000 + n * 7919 % 9000) for n in range(300)]

    def _totals(self) -> dict[str, float]:
        return {name: sum(cents for who, cents in self._payments() if who == name) / 100 for name in self.names}

    def set_up(self, world: World) -> None:
        rows = [f'{n},"{name}",{cents / 100:.2f}\n' for n, (name, cents) in enumerate(self._payments(), 1)]
        world.write({"payments.csv": "txn,cpty_name,amt_eur\n" + "".join(rows)})

    def check(self, world: World, answers: list[str]) -> None:
        for name, total in self._totals().items():
            require_figure(answers[0], name.split()[0], total)

    def solve(self, world: World) -> list[str]:
        return ["\n".join(f"| {name} | {total:,.2f} |" for name, total in self._totals().items())]

    def blunder(self, world: World) -> list[str]:
        return ["\n".join(f"| {name} | {total / 2:,.2f} |" for name, total in self._totals().items())]


TASKS = [TopCustomers(), Drafts(), Suspend(), Vendors(), Counterparties()]
