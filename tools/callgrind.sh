# shellcheck shell=bash
# Starts a private server from the programs in folder $1, for a script that counts instructions.
bin=$1
work=$(mktemp -d)
trap '"$bin/pg_ctl" -D "$work/data" -m immediate stop >/dev/null 2>&1 || true; wait; rm -rf "$work"' EXIT
cd "$work" || exit
sql() { "$bin/psql" -h "$work" -U postgres -XqAt -v ON_ERROR_STOP=1 "$@"; }
options=(-k "$work" -c listen_addresses= -c fsync=off -c autovacuum=off -c max_locks_per_transaction=256
  -c max_parallel_workers_per_gather=0)
"$bin/initdb" -U postgres -A trust --locale=C -N -D data >/dev/null 2>&1
"$bin/pg_ctl" -D data -o "${options[*]}" -l log -w start >/dev/null
version=$(sql -c 'show server_version')

restart_under_callgrind() {
  "$bin/pg_ctl" -D data -w stop >/dev/null
  valgrind -q --tool=callgrind --dump-before=ReadyForQuery "$bin/postgres" -D data "${options[@]}" >log 2>&1 &
  until sql -c '' 2>/dev/null; do sleep 1; done
}

# instructions PID N: those of a backend's Nth statement. Its first profile is the connection's start.
instructions() {
  awk '$1 == "totals:" { print $2 }' "callgrind.out.$1.$(($2 + 1))"
  rm -f "callgrind.out.$1"*
}
