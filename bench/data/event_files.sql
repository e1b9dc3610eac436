-- Ten days of the events of events.sql, in each format that is loaded.
COPY (FROM events_of_days(0, 10)) TO '{folder}/events.parquet' (COMPRESSION zstd);
COPY (SELECT * EXCLUDE (tags, device) FROM '{folder}/events.parquet') TO '{folder}/events.csv';
COPY (FROM '{folder}/events.parquet') TO '{folder}/events.jsonl' (FORMAT json);
