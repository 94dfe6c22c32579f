// Without `{:fresh}`, two writes can share a tag.
// refuted: stability write write
@import MvRegister;

@init
type Text;
type Tag;

@variables
var r: MvRegister Text Tag;

@operations

procedure write(x: Text, tag: Tag, seen: [Tag]bool)
    modifies r;
    requires mvCanWrite(r, tag, seen);
    requires {:origin} mvSeesAll(r, seen);
    ensures r == mvWrite(old(r), x, tag, seen);
