// result: faulty
// refuted: safety retire
// No field has the type Printer, and yet some field of that type may hold the printer.
@import Records, Set;
@init
type Printer;
@variables
var settings: Record;
var online: Set;
@equals Record @as @this == @other;
@invariant
forall <a> f: Field a :: setIn(settings[f], online);
@operations
procedure retire(p: Printer) modifies online; ensures setRemove(p, online, old(online));
