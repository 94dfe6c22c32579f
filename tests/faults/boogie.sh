#!/bin/sh
# A Boogie with the fault that $FAULT names. It leaves its own id, and a grandchild's, in $PIDS.
sleep 60 >/dev/null 2>&1 &
echo "$$ $!" >>"$PIDS"

answer() {
    sed -n 's/^procedure \({[^}]*} \)*\([^(]*\)(.*/\2/p' checks.bpl | while read -r name; do
        printf 'Verifying %s ...\n  [0.1 s]  %s\n' "$name" "$1"
    done
}

case $FAULT in
    hang) sleep 60 ;;
    silent) echo 'Boogie program verifier finished with 0 verified, 0 errors' ;;
    proves-all) answer verified ;;
    proves-nothing) answer error ;;
esac
