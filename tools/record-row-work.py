#!/usr/bin/env python3
"""Records how long DDL works on a table's rows, and on its partitions when they are empty, as rows for
truth/locks/row-work.json.

Run it as a user who may start a server:

    tools/record-row-work.py /path/to/postgresql/bin...
"""

import json
import os
import sys
from collections import defaultdict
from statistics import median

from private_server import Client, Server

ROUNDS = 3
# Rows, the characters that pad each, and partitions.
TABLES = [(1_500_000, 0, 1), (600_000, 80, 1), (200_000, 450, 1), (80_000, 1500, 1), (0, 0, 1), (0, 0, 200)]
REFERENCED_ROWS = 10_000
# Starting a worker would move part of the work to another process.
SERIAL = "set max_parallel_maintenance_workers = 0; set max_parallel_workers_per_gather = 0"
# The name of each statement, and what undoes it.
STATEMENTS = [
    ("scan", "alter table {0} add constraint c check (id > 0)", "alter table {0} drop constraint c"),
    ("foreign key", "alter table {0} add constraint f foreign key (ref) references dim",
     "alter table {0} drop constraint f"),
    ("index, in order", "create index i on {0} (id)", "drop index i"),
    ("index, at random", "create index i on {0} (hash)", "drop index i"),
    ("rewrite", "alter table {0} alter n type bigint", "alter table {0} alter n type int"),
]

# For a statement, the rows, the bytes and the partitions: the CPU time and the wall time of each round.
Samples = dict[tuple[str, int, int, int], list[tuple[float, float]]]


def create(client: Client, name: str, rows: int, padding: int, partitions: int) -> None:
    client.run(f"create table {name} (id int, ref int, hash int, n int, pad text) partition by hash (id)")
    for i in range(partitions):
        client.run(f"create table {name}_{i} partition of {name} for values with (modulus {partitions}, remainder {i})")
    values = f"i, i % {REFERENCED_ROWS}, hashint4(i), 0, repeat('x', {padding})"
    client.run(f"insert into {name} select {values} from generate_series(1, {rows}) i")


def take_turns(client: Client, samples: Samples) -> None:
    client.run(SERIAL)
    client.run(f"create table dim as select generate_series(0, {REFERENCED_ROWS}) as id")
    client.run("alter table dim add primary key (id)")
    for number, table in enumerate(TABLES):
        create(client, f"t{number}", *table)
    for _ in range(ROUNDS):
        for number, (rows, _, partitions) in enumerate(TABLES):
            name = f"t{number}"
            # This sets the hint bits, and leaves the pages with the kernel, as most of a large table's are.
            client.run(f"vacuum (full, analyze) {name}")
            size = int(client.run(f"select sum(pg_relation_size(relid)) from pg_partition_tree('{name}')").rows[0])
            for statement, do, undo in STATEMENTS:
                outcome = client.time(do.format(name))
                samples[statement, rows, size, partitions].append((outcome.cpu_us, outcome.wall_us))
                client.run(undo.format(name))


def main() -> None:
    for programs in sys.argv[1:]:
        samples: Samples = defaultdict(list)
        with Server(programs) as server, server.new_database("rows") as client:
            take_turns(client, samples)
        print(f"load average {os.getloadavg()[0]:.1f}", file=sys.stderr)
        for case, times in sorted(samples.items()):
            figures = [round(median(column)) for column in zip(*times)]
            print(json.dumps([server.version, *case, *figures], separators=(",", ":")))


main()
