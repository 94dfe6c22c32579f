// result: faulty
// refuted: safety ban; commutativity ban ban
// A slot of the type `Slot Player` may hold the player.
@init
type Player;
type Slot a;
@variables
var slots: <a>[Slot a]a;
var banned: Player;
@equals <a>[Slot a]a @as @this == @other;
@invariant
forall <a> s: Slot a :: slots[s] != banned;
@operations
procedure ban(p: Player) modifies banned; ensures banned == p;
