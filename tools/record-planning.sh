#!/usr/bin/env bash
# Records the instructions of a pruned and an unpruned query with callgrind, as rows for
# truth/planning/by-version.json. Run it as a user who may start a server.
#
#   tools/record-planning.sh /path/to/postgresql/bin
set -euo pipefail
# shellcheck source=tools/callgrind.sh
source "$(dirname "$0")/callgrind.sh" "$1"
case $version in 9.*) layouts=(inherit) ;; *) layouts=(inherit range) ;; esac
shapes=(10:1 100:1 600:1 100:4 10,10:1 5,5,5:2)

# node LAYOUT NAME FIRST_KEY KEYS INDEXES FANOUT...
node() {
  local layout=$1 name=$2 first=$3 keys=$4 indexes=$5 i
  shift 5
  if (($# == 0)); then
    echo "create index on $name (pk);"
    for ((i = 1; i < indexes; i++)); do echo "create index on $name (v);"; done
    return
  fi
  local step=$((keys / $1)) below=''
  (($# > 1)) && below='partition by range (pk)'
  for ((i = 0; i < $1; i++)); do
    local from=$((first + i * step))
    if [[ $layout == range ]]; then
      echo "create table ${name}_$i partition of $name for values from ($from) to ($((from + step))) $below;"
    else
      echo "create table ${name}_$i (check (pk >= $from and pk < $((from + step)))) inherits ($name);"
    fi
    node "$layout" "${name}_$i" "$from" "$step" "$indexes" "${@:2}"
  done
}

for layout in "${layouts[@]}"; do
  for n in "${!shapes[@]}"; do
    IFS=, read -ra fanouts <<<"${shapes[n]%:*}"
    keys=100
    for fanout in "${fanouts[@]}"; do keys=$((keys * fanout)); done
    echo "create table $layout$n (pk int not null, v int) $([[ $layout == range ]] && echo 'partition by range (pk)');"
    node "$layout" "$layout$n" 0 "$keys" "${shapes[n]#*:}" "${fanouts[@]}"
  done
done | sql

restart_under_callgrind
for layout in "${layouts[@]}"; do
  for n in "${!shapes[@]}"; do
    for query in 'pruned:pk = 250' 'unpruned:v = 1'; do
      select="select * from $layout$n where ${query#*:};"
      # The pause lets the next statement flush the pending statistics.
      pid=$(printf '%s\n' "$select" "$select" '\! sleep 1.1' 'select pg_backend_pid();' "$select" | sql)
      count=$(instructions "$pid" 4)
      echo "[\"$version\",\"$layout\",\"${query%%:*}\",[${shapes[n]%:*}],${shapes[n]#*:},$count]"
    done
  done
done
