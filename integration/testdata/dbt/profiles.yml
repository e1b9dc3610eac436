shop:
  target: test
  outputs:
    test:
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('PGPORT') | int }}"
      user: postgres
      password: ""
      dbname: lakehouse
      schema: marts
      threads: 4
