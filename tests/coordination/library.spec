@init
type Book;
type Reader;
@variables
var copies: [Book]int;
var listed: [Book]bool;
@equals [Book]int @as @this == @other;
@equals [Book]bool @as @this == @other;
@invariant
forall b: Book :: copies[b] >= 0;
@operations
procedure borrow(reader: Reader, book: Book)
    modifies copies;
    requires copies[book] > 0;
    ensures copies == old(copies[book := copies[book] - 1]);
procedure giveBack(book: Book)
    modifies copies;
    ensures copies == old(copies[book := copies[book] + 1]);
procedure review(author: Reader, title: Book) requires listed[title];
procedure delist(book: Book) modifies listed; ensures listed == old(listed)[book := false];
