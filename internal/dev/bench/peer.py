"""Prints how long one query takes, with its result synced to disk."""

import os
import sys
import time

name, query, out = sys.argv[1:]
if name == "ClickHouse":
    import chdb.session

    run = chdb.session.Session().query
else:
    import duckdb

    run = duckdb.connect().execute
    run("set enable_progress_bar = false")
run("select 1")

start = time.perf_counter()
run(query)
with open(out, "rb") as result:
    os.fsync(result.fileno())
print(time.perf_counter() - start)
