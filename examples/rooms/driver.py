"""The driver for `cec test`. It empties the table `bookings` of the database that PG* name."""

import json
import sys
from typing import Any

import psycopg
from psycopg.rows import dict_row
from service import SCHEMA, LockedRooms, Rooms

db = psycopg.connect(autocommit=True, row_factory=dict_row)
rooms = LockedRooms(db) if "--locked" in sys.argv else Rooms(db)


def answer(request: dict[str, Any]) -> dict[str, Any]:
    if "start" in request:
        db.execute(SCHEMA)
        db.execute("DELETE FROM bookings")
        return {}
    if "read" in request:
        rows = db.execute("SELECT * FROM bookings")
        bookings = {row.pop("id"): {"constructor": "Booked", "fields": row} for row in rows}
        return {"state": {"bookings": bookings}}
    operation = getattr(rooms, request["operation"])
    return {"accepted": operation(**request["arguments"])}


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)
