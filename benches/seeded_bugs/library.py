"""benches/unseen/lending_library.spec"""

from store import bug, db, get, lock, put, serve

cached_cards: dict[str, bool] = {}


def loans(member: str) -> int:
    query = """
        SELECT FROM entries lent JOIN entries borrower USING (key)
        WHERE lent.variable = 'lent' AND lent.value = 'true'
          AND borrower.variable = 'borrower' AND borrower.value = to_jsonb(%s::text)"""
    return db.execute(query, [member]).rowcount


def has_card(member: str) -> bool:
    if not bug("cards_cached") or member not in cached_cards:
        cached_cards[member] = bool(get("hasCard", member))
    return cached_cards[member]


def acquire(c: str) -> bool:
    put("stocked", c, True)
    return True


def issue_card(m: str) -> bool:
    put("hasCard", m, True)
    cached_cards[m] = True
    return True


def lend(c: str, m: str) -> bool:
    early = loans(m) if bug("loans_counted_before_lock") else None
    lock(f"{c} {m}" if bug("lend_locks_copy_of_member") else c)
    if not bug("member_unlocked"):
        lock(m)
    limit = 4 if bug("four_loans") else 2 if bug("two_loans") else 3
    if not get("stocked", c) or get("lent", c) or not has_card(m):
        return False
    if (loans(m) if early is None else early) >= limit:
        return False
    put("lent", c, True)
    if not (bug("borrower_kept_on_second_loan") and get("borrower", c)):
        put("borrower", c, m)
    return True


def give_back(c: str) -> bool:
    lock(c)
    if not get("lent", c):
        return False
    put("lent", c, False)
    return True


def discard(c: str) -> bool:
    if not bug("discard_unlocked"):
        lock(c)
    if not get("stocked", c) or get("lent", c):
        return False
    put("stocked", c, False)
    return True


serve(
    {
        "acquire": acquire,
        "issueCard": issue_card,
        "lend": lend,
        "giveBack": give_back,
        "discard": discard,
    }
)
