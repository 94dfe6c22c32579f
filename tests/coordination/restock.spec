@init
type Product;
@variables
var stock: [Product]int;
@equals [Product]int @as @this == @other;
@operations
procedure restock(product: Product, units: int)
    modifies stock;
    requires units > 0;
    ensures stock == old(stock)[product := old(stock)[product] + units];
