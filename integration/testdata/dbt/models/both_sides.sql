select c.name, c.region, t.total from {{ ref('customers') }} c join {{ ref('totals') }} t on t.customer_id = c.id
