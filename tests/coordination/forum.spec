@init
type Member;
@variables
var banned: [Member]bool;
var posts: int;
@equals [Member]bool @as @this == @other;
@invariant
posts >= 0;
@operations
procedure ban(member: Member) modifies banned; ensures banned == old(banned)[member := true];
procedure post(author: Member)
    modifies posts;
    requires {:origin} !banned[author];
    ensures posts == old(posts) + 1;
