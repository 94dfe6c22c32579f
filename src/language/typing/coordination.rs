//! What a spec says of its store and its locks: `@store`, `isolation` and `acquires`.

use super::attributes::find;
use super::checker::TypeChecker;
use super::nearest;
use crate::language::syntax::tree::{self, Attribute, Name};
use crate::spec::coordination::lock::{Hold, Key, LockModel, Mode};
use crate::spec::{Operation, Store, Type};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;

impl TypeChecker<'_> {
    /// The one of the `choices` that has this name.
    pub(super) fn store(&mut self, name: &Name, choices: &[Store]) -> Option<Store> {
        let found = Store::named(&name.text).filter(|store| choices.contains(store));
        if found.is_none() {
            let names = || choices.iter().map(|store| store.name());
            let quoted = names().map(|name| format!("`{name}`"));
            let error =
                Diagnostic::error("unknown-store", format!("`{}` is no choice here", name.text))
                    .at(name.span, "not known")
                    .help(format!("write {}", english::list(quoted, "or")));
            self.error(match nearest(&name.text, names()) {
                Some(meant) => error.fix(format!("Change to `{meant}`"), name.span, meant),
                None => error,
            });
        }
        found
    }

    pub(super) fn isolation(&mut self, operation: &mut Operation, name: &Name) {
        let level = self.store(name, &Store::ALL[1..]).and_then(Store::level);
        if std::mem::replace(&mut operation.isolation, level).is_some() {
            let message = format!("`{}` has two levels of isolation", operation.name);
            self.error(Diagnostic::error("unknown-store", message).at(name.span, "a second one"));
        }
    }

    /// Adds the locks of the operation that is being checked.
    pub(super) fn acquires(
        &mut self,
        attributes: &[Attribute],
        written: &[tree::Lock],
        locks: &mut LockModel,
    ) {
        for lock in written {
            let Some(key) = self.key(lock) else { continue };
            let hold = Hold {
                operation: self.spec.operations.next_key(),
                lock: locks.index_of(&lock.name.text),
                key,
                mode: if lock.is_shared { Mode::Shared } else { Mode::Exclusive },
                is_ascending: find(attributes, "ascending").is_some(),
                span: lock.span,
            };
            match locks.objection_to(&hold) {
                Some(message) => self.error(
                    Diagnostic::error("lock-key", message)
                        .at(lock.span, "")
                        .help("give one lock the same types of key everywhere"),
                ),
                None => locks.holds.push(hold),
            }
        }
    }

    fn key(&mut self, lock: &tree::Lock) -> Option<Key> {
        let each = lock.each.as_ref().map(|(binding, condition)| {
            let local = self.bind_all(std::slice::from_ref(binding)).remove(0);
            (local, self.clause(condition, Some(&Type::Bool)))
        });
        let parts: Vec<_> = lock.key.iter().map(|part| self.clause(part, None)).collect();
        each.iter().for_each(|(local, _)| self.unbind(&local.name));
        if each.is_some() && parts.is_empty() {
            self.error(
                Diagnostic::error("lock-key", "a set of keys needs a key")
                    .at(lock.span, "")
                    .help("name the variable in parentheses, as in `seat(k) for each k: …`"),
            );
        }
        let each = match each {
            Some((local, condition)) => Some((local, condition?)),
            None => None,
        };
        Some(Key { parts: parts.into_iter().collect::<Option<_>>()?, each })
    }
}
