//! Many like elements in few words.

use crate::spec::eval::Cell;
use crate::spec::{Spec, Type, Value, World, print};
use crate::text::english;

/// What tells the crowds of one type apart.
const ADJECTIVES: [&str; 3] = ["other", "further", "remaining"];

/// Such as `21 students in all`.
pub fn total(world: &World, ty: &Type) -> String {
    format!("{} {} in all", world.size(ty), noun(ty, world.size(ty)))
}

/// Such as `enrolled[19 other students]`.
pub fn cell(spec: &Spec, world: &World, cell: &Cell) -> String {
    let member = cell.crowd_key(world);
    cell.show_with(spec, |key| match (key, world.crowd_of(key)) {
        (Value::Element(ty, _), Some(crowd)) if member.is_some() => {
            let (members, adjective) = (&world.crowds_of(ty)[crowd], ADJECTIVES[crowd.min(2)]);
            let size = members.end - members.start;
            format!("{size} {adjective} {}", noun(ty, size))
        }
        _ => print::value(spec, world, key),
    })
}

/// `order lines` for `OrderLine`.
fn noun(ty: &Type, count: u32) -> String {
    let inflected = |noun: &str| if count == 1 { noun.to_owned() } else { english::plural(noun) };
    let name = ty.to_string();
    if name.len() < 3 || !name.chars().all(char::is_alphabetic) {
        return format!("{} of {name}", inflected("value"));
    }
    let (mut words, mut follows_lower) = (String::new(), false);
    for letter in name.chars() {
        words.extend((follows_lower && letter.is_uppercase()).then_some(' '));
        words.extend(letter.to_lowercase());
        follows_lower = letter.is_lowercase();
    }
    inflected(&words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_counted_in_plain_words() {
        let nouns = ["OrderLine", "Reply", "Day", "Box", "T"];
        assert_eq!(
            nouns.map(|name| noun(&Type::named(name, Vec::new()), 2)),
            ["order lines", "replies", "days", "boxes", "values of T"]
        );
        assert_eq!(noun(&Type::named("Reply", Vec::new()), 1), "reply");
    }
}
