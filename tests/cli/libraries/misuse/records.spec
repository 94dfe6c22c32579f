// Without `unique`, two fields may be one.
// refuted: safety unlike
@import Records;

@init
type Id;
const likes: Field int;
const views: Field int;

@variables
var posts: Records Id;

@invariant
forall p: Id :: posts[p][views] >= 0;

@operations

procedure unlike(p: Id)
    modifies posts;
    ensures posts == addToField(old(posts), p, likes, -1);
