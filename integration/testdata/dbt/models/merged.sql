{{ config(materialized='incremental', incremental_strategy='merge', unique_key='id', on_schema_change='sync_all_columns') }}
select id, amount * 2 as doubled, details, changed_at,
  {% if var('round') > 1 %} status::varchar(20) as status {% else %} customer_id {% endif %}
from {{ ref('staged_orders') }}
{% if is_incremental() %} where changed_at > (select max(changed_at) from {{ this }}) {% endif %}
