snapshots:
  - name: orders_by_time
    relation: source('raw', 'orders')
    config: {unique_key: id, strategy: timestamp, updated_at: changed_at}
  - name: customers_by_value
    relation: source('raw', 'customers')
    config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: new_record}
