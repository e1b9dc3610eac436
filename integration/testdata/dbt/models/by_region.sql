select region, sum(total) as total from {{ ref('both_sides') }} group by 1
