export AWS_EC2_METADATA_DISABLED = true

TOOLS ?= $(or $(PGGATEWAY_TOOLS),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pggateway/tools)

.PHONY: build demo tools test lint

build:
	go build -o bin/pggateway ./cmd/pggateway

demo: build
	bin/pggateway demo

# Installs the servers and clients that the tests drive. A test whose tool is missing skips, and says so.
tools:
	.ci/install-tools

test: tools
	go test -timeout 15m $(TESTFLAGS) ./...

lint:
	go build ./...
	go vet ./...
	PATH="$(TOOLS)/bin:$$PATH" golangci-lint run
