/// A register that keeps the greatest value ever written, so all writes commute.
@type datatype
@name MaxRegister

@content

/// The greatest value so far.
type MaxRegister = int;

/// The greater of `register` and `value`.
function maxWrite(register: MaxRegister, value: int): MaxRegister {
    if value > register then value else register
}

@equals @this == @other;
