// Meetings are records with a room and a span of time, and no two overlap in one room.
// Two bookings of a room can each see it free. Replies and cancellations need no coordination.
@import Table, Records, TwoPhaseSet;

@init
type Meeting;
type Room;
const unique room: Field Room;
const unique begins: Field int;
const unique ends: Field int;
const unique guests: Field int;

/// The meeting takes up room `r` at some time from `from` until `to`.
function occupies(meeting: Record, r: Room, from: int, to: int): bool {
    meeting[room] == r && meeting[begins] < to && from < meeting[ends]
}

@variables
var booked: TwoPhaseSet Meeting;
var meetings: Records Meeting;

@invariant
forall m: Meeting :: twoPhaseWasAdded(booked, m) ==> meetings[m][begins] < meetings[m][ends];
forall m: Meeting :: meetings[m][guests] >= 0;
forall m: Meeting, n: Meeting ::
    m != n && twoPhaseContains(booked, m) && twoPhaseContains(booked, n)
    ==> !occupies(meetings[m], meetings[n][room], meetings[n][begins], meetings[n][ends]);

@start
twoPhaseIsNew(booked) && allAre(columnOf(meetings, guests), 0);

@operations

procedure book({:fresh} m: Meeting, r: Room, from: int, to: int)
    modifies booked, meetings;
    requires !twoPhaseWasAdded(booked, m) && from < to;
    requires forall n: Meeting ::
        twoPhaseContains(booked, n) ==> !occupies(meetings[n], r, from, to);
    ensures booked == twoPhaseAdd(old(booked), m);
    ensures meetings == old(meetings[m := meetings[m][room := r][begins := from][ends := to]]);

procedure accept(m: Meeting)
    modifies meetings;
    requires {:origin} twoPhaseContains(booked, m);
    ensures meetings == addToField(old(meetings), m, guests, 1);

procedure cancel(m: Meeting)
    modifies booked;
    requires twoPhaseWasAdded(booked, m);
    ensures booked == twoPhaseRemove(old(booked), m);
