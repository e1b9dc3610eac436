name: shop
profile: shop
flags:
  send_anonymous_usage_stats: false
on-run-start:
  - "create schema if not exists {{ target.schema }}"
  - "create or replace function {{ target.schema }}.cents(amount numeric) returns bigint language sql immutable as 'select round(amount * 100)'"
models:
  shop:
    +persist_docs: {relation: true, columns: true}
    +grants: {select: ["{{ 'reporter' if var('round') == 1 else 'auditor' }}"]}
