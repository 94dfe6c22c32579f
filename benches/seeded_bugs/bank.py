"""specifications/small_bank.spec"""

from store import SCALAR, add, bug, get, lock, put, serve


def balance(account: str, customer: str) -> int:
    return get(account, customer) or 0


def deposit_checking(c: str, amount: int) -> bool:
    if amount < (0 if bug("zero_deposit") else 1):
        return False
    if bug("deposit_reads_then_writes"):
        put("checking", c, balance("checking", c) + amount)
    else:
        add("checking", c, amount)
    add("holdings", SCALAR, amount)
    return True


def transact_savings(c: str, amount: int) -> bool:
    if not bug("savings_unlocked"):
        lock(c)
    if balance("savings", c) + amount < (-1 if bug("savings_overdrawn_by_one") else 0):
        return False
    add("savings", c, amount)
    add("holdings", SCALAR, amount)
    return True


def write_check(c: str, amount: int) -> bool:
    early = balance("checking", c) if bug("check_reads_before_lock") else None
    if not bug("check_unlocked"):
        lock(c)
    if not 0 < amount <= (balance("checking", c) if early is None else early):
        return False
    add("checking", c, -amount)
    if not bug("check_keeps_holdings"):
        add("holdings", SCALAR, -amount)
    return True


def send_payment(payer: str, payee: str, amount: int) -> bool:
    lock(payee if bug("payment_locks_payee") else payer)
    reserve = 1 if bug("last_unit_cannot_be_paid") else 0
    if payer == payee or not 0 < amount <= balance("checking", payer) - reserve:
        return False
    add("checking", payer, -amount)
    add("checking", payee, amount)
    return True


def amalgamate(source: str, target: str) -> bool:
    if source == target:
        return False
    lock(*([source] if bug("amalgamate_locks_source_only") else [source, target]))
    saved, current = balance("savings", source), balance("checking", source)
    if not bug("amalgamate_keeps_savings"):
        add("savings", source, -saved)
    add("checking", source, -current)
    add("checking", target, saved + current)
    return True


serve(
    {
        "depositChecking": deposit_checking,
        "transactSavings": transact_savings,
        "writeCheck": write_check,
        "sendPayment": send_payment,
        "amalgamate": amalgamate,
    },
    scalars=["holdings"],
)
