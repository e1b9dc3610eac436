{{ config(materialized='materialized_view') }}
select status, count(*) as orders from {{ source('raw', 'orders') }} group by 1
