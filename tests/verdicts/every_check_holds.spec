// result: safe
// refuted: nothing
@import;
@init
type Post;
var STEP: int where STEP > 0;
@variables
var likes: [Post]int;
@equals [Post]int @as forall p: Post :: @this[p] == @other[p];
@invariant
forall p: Post :: likes[p] >= 0;
@start
likes == (lambda p: Post :: 0);
@operations
procedure like(post: Post)
    modifies likes;
    ensures forall p: Post :: (p == post ==> likes[p] == old(likes[p]) + STEP) && (p != post ==> likes[p] == old(likes[p]));
procedure feature(post: Post) requires likes[post] >= 10;
@examples
example (a: Post, b: Post) call like(a); expect likes[a] > old(likes[a]) && likes[b] == old(likes[b]);
example (a: Post) given likes[a] == 9; call feature(a); refused;
