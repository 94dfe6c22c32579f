//! A type with a crowd, against the same type gone through element by element.

use super::{Fixture, Type, Undecided};

const SUM: &str = r#"function {:builtin "sum"} total<k>(m: [k]int): int;"#;
const STATE: [&str; 2] = [
    "on: [K]bool = (lambda k: K :: k != a)",
    "boss: [K]K = (lambda k: K :: if k == b then c else b)",
];

/// In a world in which `K` has `a`, `b`, `c` and so many more.
fn truth(claim: &str, more: u32, as_crowd: bool) -> Result<bool, Undecided> {
    let (mut fixture, ty) = (Fixture::claiming(SUM, &STATE, claim), Type::named("K", Vec::new()));
    fixture.world.sizes.insert(ty.clone(), 3 + more);
    fixture.world.crowds.extend(as_crowd.then(|| (ty, std::iter::once(3..3 + more).collect())));
    fixture.truth()
}

#[test]
fn one_member_stands_for_the_others() {
    let claims = [
        "forall x: K :: x == a || x == b || x == c",
        "forall x: K, y: K :: on[x] && on[y] && boss[x] == boss[y] && x != c && y != c ==> x == y",
        "exists x: K, y: K, z: K :: x != y && y != z && x != z && boss[x] == b && boss[y] == b
            && boss[z] == b && on[x] && on[y] && on[z] && x != c && y != c && z != c",
        "total((lambda k: K :: if on[k] then 1 else 0)) == 4",
        "forall x: K :: total((lambda k: K :: if k != x && on[k] then 1 else 0)) >= 4",
        "total((lambda x: K :: total((lambda y: K :: if x == y then 0 else 1)))) == 20",
        "total((lambda x: K :: if (lambda y: K :: y)[x := x] == (lambda y: K :: y) then 1 else 0)) == 5",
        "(lambda x: K, y: K :: x == y) == (lambda x: K, y: K :: x == y && (on[x] ==> boss[x] != x))
            && (exists x: K :: x != a && x != b && x != c)",
    ];
    for claim in claims {
        let listed = [0, 1, 2, 3, 4].map(|more| truth(claim, more, false));
        assert!(listed.contains(&Ok(true)) && listed.contains(&Ok(false)), "{claim}: {listed:?}");
        assert_eq!([0, 1, 2, 3, 4].map(|more| truth(claim, more, true)), listed, "{claim}");
    }
}

#[test]
fn a_billion_members_are_counted() {
    let claim = "forall x: K :: on[x] ==> total((lambda k: K :: if on[k] && k != x then 1 else 0)) == 1000000001";
    assert_eq!(truth(claim, 1_000_000_000, true), Ok(true));
}
