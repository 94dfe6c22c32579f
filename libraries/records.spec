/// A table of records, in which one line writes one field of one record.
/// Declare each field as a constant, as in `const unique price: Field int;`, and read it with
/// `items[id][price]`. Without `unique`, two fields of one type may be the same field.
@type datatype
@name Records

@content

/// Names a field that holds values of type `a`.
type Field a;

/// A value for every field.
type Record = <a>[Field a]a;

/// A record for every key of type `k`.
type Records k = [k]Record;

/// `table` with `value` in one field of the record at `key`. Everything else is kept.
function setField<k, a>(table: Records k, key: k, field: Field a, value: a): Records k {
    table[key := table[key][field := value]]
}

/// `table` with `amount` added to one field of the record at `key`. Additions commute.
function addToField<k>(table: Records k, key: k, field: Field int, amount: int): Records k {
    setField(table, key, field, table[key][field] + amount)
}

/// One field of every record, as a map for `Relations` and `Aggregates`.
function columnOf<k, a>(table: Records k, field: Field a): [k]a {
    (lambda key: k :: table[key][field])
}

@equals @this == @other;
