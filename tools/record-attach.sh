#!/usr/bin/env bash
# Records with callgrind the instructions of one ATTACH PARTITION, by the partitions that its parent
# has already, as rows for truth/constraints/attach_siblings.json. Run it as a user who may start a
# server.
#
#   tools/record-attach.sh /path/to/postgresql/bin
set -euo pipefail
# shellcheck source=tools/callgrind.sh
source "$(dirname "$0")/callgrind.sh" "$1"
sizes=(10 30 100 300 1000 3000)

# No table has a constraint, so the scan of pg_constraint is the same at every size.
for n in "${sizes[@]}"; do
  echo "create table t$n (id int, v int) partition by range (id);"
  for ((i = 0; i <= n; i++)); do
    echo "create table t${n}_$i (id int, v int);"
    ((i >= n - 2)) || echo "alter table only t$n attach partition t${n}_$i for values from ($i) to ($((i + 1)));"
  done
done | sql

restart_under_callgrind
for n in "${sizes[@]}"; do
  # Two warm the caches, as the ones before it do in a restore.
  pid=$({
    echo 'select pg_backend_pid();'
    for ((i = n - 2; i <= n; i++)); do
      echo "alter table only t$n attach partition t${n}_$i for values from ($i) to ($((i + 1)));"
    done
  } | sql)
  echo "[\"$version\",$n,$(instructions "$pid" 4)]"
done
