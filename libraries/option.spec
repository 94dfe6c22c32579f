/// A value that may be missing: a nullable column, or a row that may be absent.
/// Ask `x is Some` before you read `x->value`; of `None`, that is some fixed, unknown value.
@type unit
@name Option

@content

/// Nothing, or a `value` of type `T`.
datatype Option<T> { None, Some(value: T) }

/// The value of `option`, or `fallback` if it has none.
function valueOr<T>(option: Option T, fallback: T): T {
    if option is Some then option->value else fallback
}
