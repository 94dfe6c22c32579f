// Meeting rooms, booked from one hour until another.
@import Table;

@init
type Id, Room;
datatype Booking { Absent, Booked(room: Room, starts: int, ends: int) }

function blocks(b: Booking, room: Room, starts: int, ends: int): bool {
    b is Booked && b->room == room && b->starts < ends && starts < b->ends
}

@variables
var bookings: Table Id Booking;

@invariant
/// No room is booked twice at one time.
forall i: Id, j: Id ::
    i != j && bookings[j] is Booked
    ==> !blocks(bookings[i], bookings[j]->room, bookings[j]->starts, bookings[j]->ends);

@start
allAre(bookings, Absent);

@operations

procedure book({:fresh} id: Id, room: Room, starts: int, ends: int)
    requires bookings[id] is Absent;
    requires 0 <= starts && starts < ends && ends <= 24;
    requires forall i: Id :: !blocks(bookings[i], room, starts, ends);
{ bookings[id] := Booked(room, starts, ends); }

procedure cancel(id: Id)
{ bookings[id] := Absent; }
