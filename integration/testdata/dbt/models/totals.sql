{{ config(materialized='table', unlogged=true) }}
select customer_id, count(*) as orders, sum(amount) as total, {{ target.schema }}.cents(max(amount)) as largest,
  max(placed_at) - min(placed_at) as span, array_agg(id order by id) as ids
from {{ ref('staged_orders') }} group by 1
