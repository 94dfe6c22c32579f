@init
type Room;
type Day;
type Guest;
@variables
var guest: [Room, Day]Guest;
@equals [Room, Day]Guest @as @this == @other;
@operations
procedure assign(room: Room, day: Day, who: Guest)
    modifies guest;
    ensures guest == old(guest)[room, day := who];
