version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
    - misspell
    - nolintlint
    - unconvert
formatters:
  enable:
    - gofmt
