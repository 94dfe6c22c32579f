"""Meeting rooms on PostgreSQL. Each call is one transaction at READ COMMITTED."""

from typing import Any

import psycopg

SCHEMA = """
    CREATE TABLE IF NOT EXISTS bookings (
        id text PRIMARY KEY, room text NOT NULL, starts int NOT NULL, ends int NOT NULL
    )"""


class Rooms:
    """It checks that the room is free, and yet it has a race."""

    def __init__(self, db: psycopg.Connection[Any]) -> None:
        self.db = db

    def book(self, id: str, room: str, starts: int, ends: int) -> bool:
        if not 0 <= starts < ends <= 24:
            return False
        with self.db.transaction():
            overlapping = "SELECT FROM bookings WHERE room = %s AND starts < %s AND %s < ends"
            if self.db.execute(overlapping, [room, ends, starts]).rowcount > 0:
                return False
            insert = "INSERT INTO bookings VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING"
            return self.db.execute(insert, [id, room, starts, ends]).rowcount == 1

    def cancel(self, id: str) -> bool:
        self.db.execute("DELETE FROM bookings WHERE id = %s", [id])
        return True


class LockedRooms(Rooms):
    """The same, with the lock that `cec locks` derives."""

    def book(self, id: str, room: str, starts: int, ends: int) -> bool:
        with self.db.transaction():
            self.db.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [f"room {room}"])
            return super().book(id, room, starts, ends)
