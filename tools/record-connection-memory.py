#!/usr/bin/env python3
"""Records what a new connection keeps of the connections lab's shapes, as truth/connections/memory.json.

Run it on Linux, as a user who may start a server:

    tools/record-connection-memory.py /path/to/postgresql/bin... > truth/connections/memory.json
"""

import json
import sys
from dataclasses import asdict, dataclass
from datetime import date
from typing import Iterator

from private_server import Client, Server

KEYS_PER_LEAF = 100
RUNS_TO_A_GENERIC_PLAN = 6
MEASURE = """select sum(used_bytes) filter (where name in ('CacheMemoryContext', 'index info') or name like 'partition %')
  || ' ' || coalesce(sum(used_bytes) filter (where name like 'CachedPlan%'), 0) from pg_backend_memory_contexts"""


@dataclass
class Shape:
    """One table, under the names of the lab's keys."""

    partitions: int
    indexes: int
    not_null: int
    nullable: int
    checks: int


# Each with the leaves that are read, and the statements that are prepared.
CASES: list[tuple[Shape, list[tuple[int, int]]]] = [
    (Shape(1, 0, 1, 0, 0), [(1, 0)]),
    (Shape(500, 0, 1, 0, 0), [(500, 0), (1, 0), (1, 3)]),
    (Shape(200, 6, 1, 0, 0), [(200, 0), (20, 0), (1, 10)]),
    (Shape(200, 3, 12, 12, 4), [(200, 0), (1, 5)]),
    (Shape(200, 1, 99, 0, 1), [(200, 0), (1, 2)]),
]


def statements(shape: Shape) -> Iterator[str]:
    last = f"c{shape.not_null}"
    columns = ["id int not null", *(f"c{n} int not null" for n in range(1, shape.not_null)), f"{last} int"]
    columns += [f"text{n} text" for n in range(shape.nullable)]
    columns += [f"constraint check{n} check ({last} >= 0)" for n in range(shape.checks)]
    yield f"create table t0 ({', '.join(columns)}) partition by range (id)"
    for number in range(shape.indexes):
        yield f"create index on t0 ({last})" if number else "alter table t0 add primary key (id)"
    for leaf in range(shape.partitions):
        low, high = leaf * KEYS_PER_LEAF, (leaf + 1) * KEYS_PER_LEAF
        yield f"create table t0_1_{leaf} partition of t0 for values from ({low}) to ({high})"


def private_bytes(client: Client) -> int:
    """The most that it has had resident, less what is mapped from files and what it shares."""
    with open(f"/proc/{client.pid}/status") as status:
        kilobytes = {name: int(rest.split()[0]) for name, rest in (line.split(":") for line in status) if "kB" in rest}
    return 1024 * (kilobytes["VmHWM"] - kilobytes["RssFile"] - kilobytes["RssShmem"])


def contexts(client: Client) -> list[int]:
    return [int(figure) for figure in client.run(MEASURE).rows[0].split()]


def measure(server: Server, leaves: int, prepared: int) -> dict[str, int]:
    with server.connect("shape", "-c max_parallel_workers=0") as client:
        idle = private_bytes(client)
        contexts(client)
        before = contexts(client)
        client.run(f"select * from t0 where id < {leaves * KEYS_PER_LEAF}")
        for number in range(prepared):
            client.run(f"prepare lookup{number} as select * from t0 where id = $1")
            for _ in range(RUNS_TO_A_GENERIC_PLAN):
                client.run(f"execute lookup{number}(0)")
        peak = private_bytes(client)
        caches, plans = (later - earlier for earlier, later in zip(before, contexts(client)))
    return {"cache_bytes": caches, "plan_cache_bytes": plans, "idle_bytes": idle, "peak_bytes": peak}


def record(programs: str) -> Iterator[dict[str, object]]:
    with Server(programs) as server:
        for shape, lives in CASES:
            with server.new_database("shape") as client:
                for sql in statements(shape):
                    client.run(sql)
            for leaves, prepared in lives:
                life = {"leaves_touched": leaves, "prepared": prepared}
                yield {"server": server.version, **asdict(shape), **life, **measure(server, leaves, prepared)}


def main() -> None:
    rows = [row for programs in sys.argv[1:] for row in record(programs)]
    head = {
        "what": "What a new connection keeps after it has read a table's first leaves, and prepared lookups on it",
        "recorded": date.today().isoformat(),
        "setup": "conda-forge's builds for Linux x86-64, with glibc's malloc. The tables are empty, and were never analysed.",
        "method": "tools/record-connection-memory.py: the growth of used_bytes in pg_backend_memory_contexts; and VmHWM "
        "less RssFile and RssShmem, from /proc.",
        "columns": list(rows[0]),
    }
    lines = [f" {json.dumps(name)}: {json.dumps(value)}," for name, value in head.items()]
    table = ",\n".join("  " + json.dumps(list(row.values()), separators=(",", ":")) for row in rows)
    print("{", *lines, ' "rows": [', table, " ]", "}", sep="\n")


if __name__ == "__main__":
    main()
