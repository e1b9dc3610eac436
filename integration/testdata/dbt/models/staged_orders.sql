with orders as (select * from {{ source('raw', 'orders') }})
select id, customer_id, amount, status, details, placed_at, changed_at from orders
