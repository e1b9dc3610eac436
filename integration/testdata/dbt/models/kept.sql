{{ config(materialized='materialized_view') }}
select c.region, sum(t.orders) as orders from {{ ref('customers') }} c join {{ ref('totals') }} t on t.customer_id = c.id group by 1
