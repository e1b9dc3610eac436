sources:
  - name: raw
    tables: [{name: orders, config: {event_time: placed_at}}, {name: customers}]
models:
  - name: promised
    description: Each customer's total, under a contract.
    config: {contract: {enforced: true}}
    columns:
      - {name: customer_id, data_type: integer, description: The customer., constraints: [{type: primary_key}], data_tests: [unique, not_null]}
      - {name: total, data_type: "numeric(14,2)", constraints: [{type: check, expression: "total >= 0"}]}
      - {name: label, data_type: "varchar(20)", constraints: [{type: not_null}]}
unit_tests:
  - name: totals_add_up
    model: totals
    given:
      - input: ref('staged_orders')
        rows: [{customer_id: 1, amount: 2}, {customer_id: 1, amount: 3}]
    expect:
      rows: [{customer_id: 1, orders: 2}]
