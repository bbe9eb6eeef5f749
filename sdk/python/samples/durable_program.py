"""A program that survives its process, with its checkpoints in SQLite.

    python durable_program.py orders.db

It charges a card, and then asks for an approval to ship. Stop it there with Ctrl-C and run it again: it goes on from
the question, and the card is not charged a second time.
"""

import json
import sqlite3
import sys
from contextlib import closing
from typing import Any

import toolcell

PROGRAM = """
const receipt = await tools.charge({ order: 7, cents: 1250 });
text(`${receipt}, ${await tools.ship({ order: 7 })}`);
"""


class SqliteCheckpoints:
    """A `toolcell.CheckpointStore`. Its methods run on threads, so each has a connection of its own."""

    def __init__(self, path: str) -> None:
        self._path = path
        # With this key, two processes that run one program cannot both go on: the second one's save fails.
        self._execute(
            "CREATE TABLE IF NOT EXISTS checkpoints (program, sequence, body, PRIMARY KEY (program, sequence))"
        )

    def load(self, program_id: str) -> list[dict[str, Any]]:
        rows = self._execute("SELECT body FROM checkpoints WHERE program = ?", program_id)
        return [json.loads(body) for (body,) in rows]

    def save(self, program_id: str, checkpoint: dict[str, Any]) -> None:
        self._execute(
            "INSERT INTO checkpoints VALUES (?, ?, ?)", program_id, checkpoint["sequence"], json.dumps(checkpoint)
        )

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with closing(sqlite3.connect(self._path)) as database, database:
            return database.execute(statement, values).fetchall()


def charge(order: int, cents: int) -> str:
    """Charges the card of an order."""
    print(f"charging {cents} cents for order {order}", flush=True)
    return f"charged {cents}"


@toolcell.tool(needs_approval=True)
def ship(order: int) -> str:
    """Ships an order."""
    return f"shipped {order}"


def ask(request: toolcell.ApprovalRequest, _call: toolcell.CallContext) -> bool:
    print(f"{request.tool} {request.arguments}? [y/n]", flush=True)
    return input() == "y"


if __name__ == "__main__":
    with toolcell.blocking.Host() as host, host.session(tools=[charge, ship], on_approval=ask) as session:
        print(session.run_program(PROGRAM, id="order-7", store=SqliteCheckpoints(sys.argv[1])).result)
