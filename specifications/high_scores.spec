// Each player's best score only ever rises, so replicas converge with no coordination at all.
@init
type Player;

@variables
var best: [Player]int;
var games: [Player]int;

@equals [Player]int @as @this == @other;

@invariant
forall p: Player :: best[p] >= 0 && games[p] >= 0;
forall p: Player :: best[p] > 0 ==> games[p] > 0;

@start
forall p: Player :: best[p] == 0 && games[p] == 0;

@operations

procedure finishGame(p: Player, score: int)
    modifies best, games;
    requires score >= 0;
    ensures games == old(games)[p := old(games)[p] + 1];
    ensures best == old(best)[p := if score > old(best)[p] then score else old(best)[p]];
