//! The one place where a user's name becomes a Boogie identifier.

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The keywords of either version of Boogie.
const KEYWORDS: &str = "\
    action assert asserts assume async atomic axiom bool both break call complete const datatype \
    div else ensures exists extends false finite forall free function goto havoc hide hideable if \
    implementation int invariant is lambda left link measure mod modifies non old par pop \
    preserves procedure pure push real refines regex requires return returns reveal revealed \
    right rmode string then true type unique unpack uses using var where while yield \
    RNA RNE RTN RTP RTZ roundNearestTiesToAway roundNearestTiesToEven roundTowardNegative \
    roundTowardPositive roundTowardZero";

/// What Z3, or Boogie's encoding for it, defines, and Boogie might pass on unchanged.
const TAKEN_BY_THE_PROVER: &str = "\
    _ abs and as bag char choice complement concat cos default difference distinct divisible \
    equals equiv euler exp fp head iff implies insert intersection is_int ite let map match max \
    min nil not or pi power re rem select seq set setminus sin store str subset tail tan to_int \
    to_real union xor Array ControlFlow NaN RegEx Seq String UOrdering2 UOrdering3 real_pow \
    tickleBool timeout";

/// Hands out identifiers, none of which hides another that is in scope.
pub struct Identifiers {
    reserved: FxHashSet<&'static str>,
    in_scope: FxHashSet<String>,
}

impl Identifiers {
    pub fn new() -> Identifiers {
        let reserved = KEYWORDS.split(' ').chain(TAKEN_BY_THE_PROVER.split(' ')).collect();
        Identifiers { reserved, in_scope: FxHashSet::default() }
    }

    /// An identifier as close to `wish` as can be, which is taken until it is released.
    pub fn take(&mut self, wish: &str) -> String {
        let base = self.legal(wish);
        let (mut name, mut number) = (base.clone(), 1);
        while !self.in_scope.insert(name.clone()) {
            number += 1;
            name = format!("{base}#{number}");
        }
        name
    }

    pub fn release(&mut self, name: &str) {
        self.in_scope.remove(name);
    }

    fn legal(&self, wish: &str) -> String {
        let mut name = String::new();
        for character in wish.nfkd().filter(|&character| !is_combining_mark(character)) {
            match character {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '\'' | '.' => name.push(character),
                _ if character.is_ascii() => name.push('_'),
                _ => name += &format!("u{:04x}", u32::from(character)),
            }
        }
        if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            name.insert(0, 'x');
        }
        // Z3 has whole families of names, such as `str.len` and `bvadd`; Boogie has `float24e8`.
        let stem = name.find('.').unwrap_or(name.len());
        let is_family = ["bv", "float"].iter().any(|family| name.starts_with(family));
        if is_family || self.reserved.contains(&name[..stem]) {
            name.insert(stem, '_');
        }
        name
    }
}
