"""A driver for the tests: a small service in SQLite, with a fault that the first argument names."""

import fcntl
import json
import os
import sqlite3
import sys
import time
from typing import Any

fault = sys.argv[1]
db = sqlite3.connect("till.db", isolation_level=None, timeout=60)
db.execute("PRAGMA synchronous = OFF")
db.execute("PRAGMA journal_mode = MEMORY")


def balance(client: str) -> int:
    row = db.execute("SELECT amount FROM balances WHERE client = ?", [client]).fetchone()
    return row[0] if row else 0


def add(client: str, amount: int) -> None:
    db.execute(
        "INSERT INTO balances VALUES (?, ?)"
        " ON CONFLICT (client) DO UPDATE SET amount = amount + excluded.amount",
        [client, amount],
    )


def deposit(client: str, amount: int) -> bool:
    if not 0 < amount <= (999 if fault == "refuses_the_limit" else 1000):
        return False
    add(client, amount)
    return True


def withdraw(client: str, amount: int) -> bool:
    with open("till.lock", "w") as lock:
        if fault != "no_lock":
            fcntl.flock(lock, fcntl.LOCK_EX)
        seen = balance(client)
        if not 0 < amount <= seen + (fault == "overdraws"):
            return False
        if fault == "no_lock":
            time.sleep(0.005)
        if fault != "forgets":
            add(client, -amount)
        return True


def answer(request: dict[str, Any]) -> dict[str, Any]:
    if "start" in request:
        db.execute("CREATE TABLE IF NOT EXISTS balances (client PRIMARY KEY, amount)")
        db.execute("DELETE FROM balances")
        for entry in request["start"]["state"]["balances"]["entries"]:
            if entry["value"] != 0 and fault != "ignores_the_start":
                add(entry["key"][0], entry["value"])
        return {}
    if "read" in request:
        balances = dict(db.execute("SELECT * FROM balances"))
        return {"state": {} if "--blind" in sys.argv else {"balances": balances}}
    operation = {"deposit": deposit, "withdraw": withdraw}[request["operation"]]
    return {"accepted": operation(**request["arguments"])}


for line in sys.stdin:
    request = json.loads(line)
    assert "start" not in request or os.environ["CEC_DRIVER"] == "0"
    print(json.dumps(answer(request)), flush=True)
