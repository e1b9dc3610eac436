{{ config(
  materialized='incremental', incremental_strategy='microbatch', unique_key='id', event_time='placed_at', batch_size='year', begin='2024-01-01',
  lookback=50
) }}
select id, amount, placed_at from {{ source('raw', 'orders') }}
