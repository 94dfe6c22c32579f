#!/bin/sh
# A Z3 with the fault that $FAULT names. It leaves its own id, and a grandchild's, in $PIDS.
sleep 60 >/dev/null 2>&1 &
echo "$$ $!" >>"$PIDS"

case $FAULT in
    wrong-model) z3 "$@" | sed -u -E 's/ (\(- [0-9]+\)|[0-9]+)\)/ 0)/g'; exit ;;
    dies-of-poison) sed -u '/poison/{s/.*/(exit)/;q;}' | z3 "$@"; exit ;;
esac

while read -r line; do
    case $line in
        *'"cec-reply-1"'*) echo sat ;;
        *check-sat*)
            case $FAULT in
                hang) sleep 60 ;;
                late) trap '' INT TERM; sleep 30; echo unsat ;;
                mid-reply) printf 'uns'; exit 0 ;;
                rubbish) printf '\033[2Jall is well\n' ;;
                endless) cat /dev/zero ;;
                error) echo '(error "line 3: unknown constant")'; echo unsat ;;
            esac
            ;;
    esac
    case $line in *'(echo "'*) line=${line##*echo \"}; echo "${line%%\"*}" ;; esac
done
