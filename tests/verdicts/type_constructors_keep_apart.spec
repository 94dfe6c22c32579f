// result: conflicts
// refuted: commutativity hold release
@init
type Id a;
type Car;
type Van;
@variables
var held: <a>[Id a]bool;
@equals <a>[Id a]bool @as @this == @other;
@operations
procedure hold(car: Id Car) modifies held; ensures held == old(held)[car := true];
procedure release(car: Id Car) modifies held; ensures held == old(held)[car := false];
procedure releaseVan(van: Id Van) modifies held; ensures held == old(held)[van := false];
