//! The flags under which Boogie's answers can be trusted.

/// How Boogie presents a program's types to the prover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// One sort a type. Only for programs without type variables.
    Monomorphic,
    /// One sort for all values, and a function that gives their types.
    ///
    /// Its axiom for map updates does not ask that the new value has the right type, and so is
    /// inconsistent. Triggers do not come upon an ill-typed update; model-based instantiation
    /// does, and then every procedure verifies.
    Predicates,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoogieEffort {
    Quick,
    /// Finds more proofs, and is slow where there is none.
    Thorough,
}

impl Encoding {
    pub fn flags(self, effort: BoogieEffort) -> &'static [&'static str] {
        match self {
            Encoding::Predicates => &["/typeEncoding:p"],
            // Each version of Boogie ignores the other's spelling.
            Encoding::Monomorphic if effort == BoogieEffort::Thorough => {
                &["/typeEncoding:m", "/proverOpt:O:smt.mbqi=true", "/proverOpt:O:smt.MBQI=true"]
            }
            Encoding::Monomorphic => &["/typeEncoding:m"],
        }
    }
}
