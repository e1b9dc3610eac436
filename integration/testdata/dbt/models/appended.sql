{{ config(materialized='incremental', incremental_strategy='append', on_schema_change='fail') }}
select * from {{ ref('staged_orders') }}
{% if is_incremental() %} where changed_at > (select max(changed_at) from {{ this }}) {% endif %}
