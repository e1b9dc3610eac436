{{ config(materialized='table', indexes=[{'columns': ['id'], 'unique': true}, {'columns': ['name']}]) }}
select c.id, c.name, r.name as region, r.rate from {{ ref('passing') }} c left join {{ ref('regions') }} r on r.code = c.region
