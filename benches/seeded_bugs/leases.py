"""benches/unseen/dhcp_leases.spec"""

from store import bug, get, lock, put, serve


def grant(d: str, a: str) -> bool:
    if bug("grant_locks_pair"):
        lock(f"{d} {a}")
    else:
        lock(*([a] if bug("device_unlocked") else [a, d]))
    if get("online", d) or get("leased", a) or get("blocked", a):
        return False
    put("leased", a, True)
    put("holder", a, d)
    put("online", d, True)
    if not (bug("address_kept_on_second_grant") and get("addressOf", d)):
        put("addressOf", d, a)
    return True


def release(d: str) -> bool:
    early = bool(get("online", d)) if bug("release_reads_before_lock") else None
    lock(d)
    if not (get("online", d) if early is None else early):
        return False
    if not bug("release_keeps_address_leased"):
        put("leased", get("addressOf", d), False)
    put("online", d, False)
    return True


def block(a: str) -> bool:
    if not bug("block_unlocked"):
        lock(f"blocked {a}" if bug("block_locks_other_table") else a)
    if get("leased", a):
        return False
    put("blocked", a, True)
    return True


def unblock(a: str) -> bool:
    lock(a)
    if not get("blocked", a):
        return False
    put("blocked", a, False)
    return True


serve({"grant": grant, "release": release, "block": block, "unblock": unblock})
