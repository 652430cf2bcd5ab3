# Runs "$@" under this shell's own process id, and kills its whole process group when standard input closes.
# The parent holds the other end of that pipe, so this happens however the parent ends, kill -9 included.

exec 3<&0 </dev/null
(
    # The system sends a hang-up to an orphaned group that has a frozen member.
    trap '' HUP INT TERM
    read -r _ <&3
    kill -s KILL 0
) &
exec "$@" 3<&-
