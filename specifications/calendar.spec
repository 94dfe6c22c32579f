// Meetings are records with a room and a span of time, and no two overlap in one room.
// Two bookings of a room can each see it free. Replies and cancellations need no coordination.
@import Table;

@init
type MeetingId;
type Room;
datatype Stage { Unused, Booked, Cancelled }
datatype Meeting { Meeting(stage: Stage, room: Room, begins: int, ends: int) }

/// The meeting takes up room `r` at some time from `from` until `to`.
function occupies(m: Meeting, r: Room, from: int, to: int): bool {
    m->stage is Booked && m->room == r && m->begins < to && from < m->ends
}

@variables
var meetings: Table MeetingId Meeting;
var guests: Table MeetingId int;

@invariant
forall m: MeetingId :: meetings[m]->stage != Unused ==> meetings[m]->begins < meetings[m]->ends;
forall m: MeetingId :: guests[m] >= 0;
/// No two meetings overlap in one room.
forall m: MeetingId, n: MeetingId ::
    m != n && meetings[n]->stage is Booked
    ==> !occupies(meetings[m], meetings[n]->room, meetings[n]->begins, meetings[n]->ends);

@start
allAre(guests, 0);
forall m: MeetingId :: meetings[m]->stage is Unused;

@operations

procedure book({:fresh} m: MeetingId, r: Room, from: int, to: int)
    requires meetings[m]->stage is Unused && from < to;
    requires forall n: MeetingId :: !occupies(meetings[n], r, from, to);
{ meetings[m] := Meeting(Booked, r, from, to); }

procedure accept(m: MeetingId)
    requires {:origin} meetings[m]->stage is Booked;
{ guests[m] := guests[m] + 1; }

procedure cancel(m: MeetingId)
    requires meetings[m]->stage != Unused;
{ meetings[m]->stage := Cancelled; }
