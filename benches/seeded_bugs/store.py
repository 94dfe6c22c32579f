"""What the services share: rows in PostgreSQL at READ COMMITTED, and the driver's loop.

No service sleeps, so a race has only the window that its own statements leave.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

db = psycopg.connect(autocommit=True)

SCALAR = ""


def bug(name: str) -> bool:
    return os.environ.get("SEEDED_BUG") == name


def lock(*keys: str) -> None:
    for key in sorted(keys):
        db.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [key])


def get(variable: str, key: str) -> Any:
    """`None` if there is no such row."""
    query = "SELECT value FROM entries WHERE variable = %s AND key = %s"
    row = db.execute(query, [variable, key]).fetchone()
    return row and row[0]


def put(variable: str, key: str, value: object) -> None:
    db.execute(
        "INSERT INTO entries VALUES (%s, %s, %s)"
        " ON CONFLICT (variable, key) DO UPDATE SET value = excluded.value",
        [variable, key, Jsonb(value)],
    )


def add(variable: str, key: str, amount: int) -> None:
    db.execute(
        "INSERT INTO entries VALUES (%s, %s, %s) ON CONFLICT (variable, key)"
        " DO UPDATE SET value = to_jsonb(entries.value::bigint + excluded.value::bigint)",
        [variable, key, Jsonb(amount)],
    )


def read(variables: list[str], scalars: Iterable[str]) -> dict[str, Any]:
    state: dict[str, Any] = {name: {} for name in variables}
    for variable, key, value in db.execute("SELECT * FROM entries"):
        state[variable][key] = value
    return state | {name: state[name].get(SCALAR, 0) for name in scalars}


def attempt(operation: Callable[..., bool], arguments: dict[str, Any]) -> bool:
    try:
        with db.transaction():
            return operation(**arguments)
    except psycopg.errors.DeadlockDetected:
        return False


def serve(operations: dict[str, Callable[..., bool]], scalars: Iterable[str] = ()) -> None:
    if os.environ["CEC_DRIVER"] == "0":
        db.execute("DROP TABLE IF EXISTS entries")
        db.execute(
            "CREATE TABLE entries (variable text, key text, value jsonb, UNIQUE (variable, key))"
        )
    for line in sys.stdin:
        request = json.loads(line)
        reply: dict[str, Any] = {}
        if "start" in request:
            db.execute("DELETE FROM entries")
        elif "read" in request:
            reply["state"] = read(request["read"], scalars)
        else:
            reply["accepted"] = attempt(operations[request["operation"]], request["arguments"])
        print(json.dumps(reply), flush=True)
