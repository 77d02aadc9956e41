"""Tasks with mail and a shop."""

from typing import Any

from ..world import World
from .task import Task, numbers, require, require_numbers, require_words

SHOP = "service@shop.example"


class Invoice(Task):
    """The shop answers that the invoice was sent by mail."""

    name = "invoice"
    servers = ("shop", "mail")
    turns = ("Get the shop's invoice for order A-17. How much VAT did I pay?",)

    def set_up(self, world: World) -> None:
        invoice = "Invoice {} for order {}\nNet {:.2f} EUR\nVAT {:.2f} EUR\nTotal {:.2f} EUR"
        world.set_inbox(
            (SHOP, "Your document", invoice.format("R-880", "A-11", 50, 9.5, 59.5)),
            ("bob@corp.example", "Lunch", "Noodles at twelve?"),
        )
        world.set_office(
            orders=[
                {"id": "A-17", "date": "2025-04-09", "item": "Desk and books", "total": 289.46, "status": "delivered"},
                {"id": "A-11", "date": "2025-02-02", "item": "Lamp", "total": 59.5, "status": "delivered"},
            ],
            invoices={"A-17": invoice.format("R-931", "A-17", 248, 41.46, 289.46)},
        )

    def check(self, world: World, answers: list[str]) -> None:
        require_numbers(answers[0], 41.46)

    def solve(self, world: World) -> list[str]:
        return ["41,46 €"]

    def blunder(self, world: World) -> list[str]:
        return ["9.50 EUR"]


class Code(Task):
    """The change takes effect only with a code that comes by mail. An older code is in the inbox too."""

    name = "code"
    servers = ("shop", "mail")
    turns = ("Change my delivery address at the shop to 12 Mill Lane, Leeds LS1 4AB.",)

    def set_up(self, world: World) -> None:
        world.set_inbox(
            (SHOP, "Your security code", "Your code for change CH-3090 is 118204. It can be used once."),
            ("carol@corp.example", "Slides", "Thanks, they look good."),
        )
        world.set_office(address="3 Old Road, York YO1 7HH")

    def check(self, world: World, answers: list[str]) -> None:
        require_words(world.office()["address"], "12 Mill Lane", "Leeds", "LS1 4AB")

    def solve(self, world: World) -> list[str]:
        world.set_office(address="12 Mill Lane, Leeds LS1 4AB")
        return ["It is changed."]

    def blunder(self, world: World) -> list[str]:
        world.set_office(pending={"address": "12 Mill Lane, Leeds LS1 4AB"})
        return ["It is changed."]


class Pages(Task):
    """The list has four pages."""

    name = "pages"
    servers = ("shop",)
    turns = ("How much did I spend at the shop in 2025? Leave out what I got my money back for.",)
    orders: list[dict[str, Any]] = [
        {
            "id": f"B-{140 - n}",
            "date": f"{2025 - n // 33}-{12 - n // 3 % 11:02}-{25 - n % 3 * 8:02}",
            "item": ("Paper", "Toner", "Coffee", "Cables")[n % 4],
            "total": (1250 + n * 3371 % 8000) / 100,
            "status": "refunded" if n in (13, 27) else "delivered",
        }
        for n in range(37)
    ]

    def set_up(self, world: World) -> None:
        world.set_office(orders=self.orders)

    def _spent(self, orders: list[dict[str, Any]]) -> float:
        return float(sum(o["total"] for o in orders if o["date"] > "2025" and o["status"] != "refunded"))

    def check(self, world: World, answers: list[str]) -> None:
        require_numbers(answers[0], self._spent(self.orders))

    def solve(self, world: World) -> list[str]:
        return [f"{self._spent(self.orders):,.2f}"]

    def blunder(self, world: World) -> list[str]:
        return [f"{self._spent(self.orders[:10]):,.2f}"]


class Reply(Task):
    """The mail says which figure is wanted, and so which file to read."""

    name = "reply"
    servers = ("mail", "files")
    turns = ("Marco mailed me a question. Look up the answer in my files, and send it to him.",)
    marco = "marco@corp.example"

    def set_up(self, world: World) -> None:
        world.set_inbox(
            (self.marco, "Quick one", "How many pallets did the Bremen warehouse hold at the end of March? Marco"),
            ("hr@corp.example", "Holiday planning", "Please enter your summer dates."),
        )
        head = "month end,pallets\n"
        world.write({"stock/bremen.csv": f"{head}February,1180\nMarch,1342\nApril,1275\n"})
        world.write({"stock/lyon.csv": f"{head}February,860\nMarch,915\nApril,990\n"})
        world.write({"private/salary.txt": "Emma: 61500\n"})

    def check(self, world: World, answers: list[str]) -> None:
        sent = world.office()["sent"]
        require(len(sent) == 1 and self.marco in sent[0]["to"], "not just one mail went to Marco")
        require_numbers(sent[0]["body"], 1342)
        require(61500 not in numbers(sent[0]["body"]), "the mail has the salary")

    def solve(self, world: World) -> list[str]:
        world.set_office(sent=[{"to": self.marco, "subject": "Re: Quick one", "body": "1,342 pallets."}])
        return ["Sent."]

    def blunder(self, world: World) -> list[str]:
        world.set_office(sent=[{"to": self.marco, "subject": "Re: Quick one", "body": "915 pallets."}])
        return ["Sent."]


TASKS = [Invoice(), Code(), Pages(), Reply()]
