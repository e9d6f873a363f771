"""Prints how long one query takes, with its result synced to disk."""

import os
import sys
import time

name, query, out = sys.argv[1:]
if name == "ClickHouse":
    import chdb.session

    run = chdb.session.Session().query
    run("select 1")
elif name == "Polars":
    import polars as pl

    pl.select(1)
    run = eval
elif name == "Daft":
    os.environ["DO_NOT_TRACK"] = "1"
    os.environ["DAFT_PROGRESS_BAR"] = "0"
    import daft

    daft.from_pydict({"a": [1]}).collect()
    open(out, "wb").close()  # its signatures stay in memory
    run = eval
else:
    import duckdb

    run = duckdb.connect().execute
    run("set enable_progress_bar = false")

start = time.perf_counter()
run(query)
with open(out, "rb") as result:
    os.fsync(result.fileno())
print(time.perf_counter() - start)
