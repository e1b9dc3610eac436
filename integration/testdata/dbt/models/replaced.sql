{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key=['id', 'customer_id']) }}
select * from {{ ref('staged_orders') }}
{% if is_incremental() %} where changed_at > (select max(changed_at) from {{ this }}) {% endif %}
