"""Writes the test files, so that they come from other writers than ours. Run it in this folder."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

db = duckdb.connect()
db.execute("""
SET TimeZone = 'UTC';
CREATE TABLE t (
  id INTEGER, name VARCHAR, actor STRUCT(id BIGINT, login VARCHAR), tags VARCHAR[],
  small DECIMAL(5, 2), large DECIMAL(30, 4), day DATE,
  ms TIMESTAMP_MS, us TIMESTAMP, ns TIMESTAMP_NS, utc TIMESTAMPTZ, clock TIME,
  ok BOOLEAN, ratio DOUBLE, big UBIGINT, attrs MAP(VARCHAR, INTEGER),
  grid INTEGER[][], pairs STRUCT(a INTEGER, b VARCHAR)[], span INTERVAL);
INSERT INTO t VALUES
  (1, 'Zoë', (7, 'ann'), ['a', 'b"c'], 1.5, 12345678901234567890.1234, '2024-02-29',
   '2024-02-29 12:34:56.789', '2024-02-29 12:34:56.789012', '2024-02-29 12:34:56.789012345',
   '2024-02-29 12:34:56+02', '01:02:03.5', true, 0.25, 18446744073709551615, MAP {'k': 1},
   [[1, NULL], [], NULL, [2]], [(1, NULL), (NULL, 'x')], INTERVAL '14 months 3 days 4.5 seconds'),
  (2, '', (NULL, 'bob'), [], -0.05, -0.0001, '1969-12-31',
   '1969-12-31 23:59:59.999', '1969-12-31 23:59:59.999999', '1969-12-31 23:59:59.999999999',
   '1970-01-01 00:00:00+00', '00:00:00', false, -3, 0, MAP {}, [[1, 2]], [NULL], INTERVAL 0 DAY);
INSERT INTO t (id) VALUES (3);
COPY t TO 'duckdb.parquet';
""")
table = pq.read_table("duckdb.parquet").drop_columns("span")
table = table.append_column("half", pa.array([-1.5, 2.0**-14 / 2, None], pa.float16()))
# One row in each row group, with timestamps as Spark writes them.
pq.write_table(table, "pyarrow.parquet", row_group_size=1, compression="zstd",
               use_deprecated_int96_timestamps=True, write_statistics=False, store_schema=False,
               use_compliant_nested_type=False)
