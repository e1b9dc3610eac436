{{ config(materialized='table') }}
select customer_id, total::numeric(14,2) as total, ('c' || customer_id)::varchar(20) as label from {{ ref('totals') }}
