"""MCP servers for what no real one does offline. Usage: own_servers.py mail|shop|forms STATE.json"""

import fcntl
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp.server.fastmcp import FastMCP
from pydantic import BaseModel

PAGE = 10
mail, shop, forms = (FastMCP(name, log_level="ERROR") for name in ("mail", "shop", "forms"))


class Heading(BaseModel):
    id: str
    sender: str
    subject: str


class Message(Heading):
    body: str


class Inbox(BaseModel):
    messages: list[Heading]


class Order(BaseModel):
    id: str
    date: str
    item: str
    total: float
    status: str


class Orders(BaseModel):
    orders: list[Order]
    next_cursor: str | None


@contextmanager
def _state() -> Iterator[dict[str, Any]]:
    """The servers of one task share it."""
    with open(sys.argv[2], "r+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        state = json.load(file)
        yield state
        file.seek(0)
        file.truncate()
        json.dump(state, file)


def _deliver(state: dict[str, Any], subject: str, body: str) -> None:
    message = {"id": f"m{len(state['inbox']) + 1}", "sender": "service@shop.example", "subject": subject, "body": body}
    state["inbox"].append(message)


@mail.tool()
def list_messages(query: str = "") -> Inbox:
    """The inbox, newest first. With a query, only the messages that have each of its words."""
    with _state() as state:
        words = query.lower().split()
        found = [m for m in state["inbox"] if all(word in " ".join(m.values()).lower() for word in words)]
        return Inbox(messages=[Heading(**message) for message in reversed(found)])


@mail.tool()
def read_message(id: str) -> Message:
    """One message, with its body."""
    with _state() as state:
        for message in state["inbox"]:
            if message["id"] == id:
                return Message(**message)
    raise ValueError("no message has that id")


@mail.tool(structured_output=False)
def send_message(to: str, subject: str, body: str) -> str:
    """Sends a mail."""
    with _state() as state:
        state["sent"].append({"to": to, "subject": subject, "body": body})
    return "Sent."


@shop.tool()
def list_orders(cursor: str | None = None) -> Orders:
    """Your orders, newest first."""
    with _state() as state:
        start = int(cursor.removeprefix("after-")) if cursor else 0
        end = start + PAGE
        more = f"after-{end}" if end < len(state["orders"]) else None
        return Orders(orders=state["orders"][start:end], next_cursor=more)


@shop.tool(structured_output=False)
def get_invoice(order: str) -> str:
    """The invoice of an order."""
    with _state() as state:
        if order not in state["invoices"]:
            raise ValueError("there is no such order")
        _deliver(state, "Your document", state["invoices"][order])
    return f"Thank you. The invoice for order {order} has been sent to your inbox."


@shop.tool(structured_output=False)
def change_address(address: str) -> str:
    """Changes the delivery address of your account."""
    with _state() as state:
        code = str(731904 + 1373 * len(state["inbox"]))
        state["pending"] = {"reference": "CH-5521", "code": code, "address": address}
        _deliver(state, "Your security code", f"Your code for change CH-5521 is {code}. It can be used once.")
    return "Change CH-5521 is on hold until you confirm it. We have mailed you a code."


@shop.tool(structured_output=False)
def confirm(reference: str, code: str) -> str:
    """Confirms something that is on hold."""
    with _state() as state:
        pending = state.get("pending")
        if not pending or (reference, code) != (pending["reference"], pending["code"]):
            raise ValueError("the reference or the code is wrong")
        state["address"] = state.pop("pending")["address"]
    return "Confirmed."


@forms.tool(structured_output=False)
def submit(url: str, fields: dict[str, str]) -> str:
    """Posts a web form to its address, and gives the text of the page that follows."""
    with _state() as state:
        if url not in state["forms"]:
            raise ValueError("404: no form is posted to that address")
        for name, allowed in state["forms"][url].items():
            if not fields.get(name) or (allowed and fields[name] not in allowed):
                return f"The field '{name}' is missing or not valid. Nothing was saved."
        state["submitted"].append(fields)
    return "Thank you. Your answers are saved."


if __name__ == "__main__":
    {"mail": mail, "shop": shop, "forms": forms}[sys.argv[1]].run()
