//! The services, and the bugs that can be switched on in each. All are model-written.

pub struct Service {
    /// Of its Python file.
    pub name: &'static str,
    pub spec: &'static str,
    /// The kind of each, and its name in the source.
    pub bugs: &'static [(&'static str, &'static str)],
}

const BOUND: &str = "wrong bound";
const WRITE: &str = "forgotten write";
const LOCK: &str = "missing lock";
const KEY: &str = "lock on the wrong key";
const STALE: &str = "stale read";

pub const SERVICES: [Service; 3] = [
    Service {
        name: "bank",
        spec: "specifications/small_bank.spec",
        bugs: &[
            (BOUND, "zero_deposit"),
            (BOUND, "savings_overdrawn_by_one"),
            (BOUND, "last_unit_cannot_be_paid"),
            (WRITE, "check_keeps_holdings"),
            (WRITE, "amalgamate_keeps_savings"),
            (LOCK, "check_unlocked"),
            (LOCK, "savings_unlocked"),
            (KEY, "payment_locks_payee"),
            (KEY, "amalgamate_locks_source_only"),
            (STALE, "check_reads_before_lock"),
            (STALE, "deposit_reads_then_writes"),
        ],
    },
    Service {
        name: "library",
        spec: "benches/unseen/lending_library.spec",
        bugs: &[
            (BOUND, "four_loans"),
            (BOUND, "two_loans"),
            (WRITE, "borrower_kept_on_second_loan"),
            (LOCK, "member_unlocked"),
            (LOCK, "discard_unlocked"),
            (KEY, "lend_locks_copy_of_member"),
            (STALE, "loans_counted_before_lock"),
            (STALE, "cards_cached"),
        ],
    },
    Service {
        name: "leases",
        spec: "benches/unseen/dhcp_leases.spec",
        bugs: &[
            (WRITE, "release_keeps_address_leased"),
            (WRITE, "address_kept_on_second_grant"),
            (LOCK, "block_unlocked"),
            (LOCK, "device_unlocked"),
            (KEY, "grant_locks_pair"),
            (KEY, "block_locks_other_table"),
            (STALE, "release_reads_before_lock"),
        ],
    },
];
