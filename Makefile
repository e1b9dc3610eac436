export AWS_EC2_METADATA_DISABLED = true
# Google's storage client is used over HTTP. The tag leaves out 150 packages that only its gRPC needs.
export GOFLAGS := $(shell go env GOFLAGS) -tags=disable_grpc_modules

TOOLS ?= $(or $(PGGATEWAY_TOOLS),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pggateway/tools)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
RELEASE = pggateway-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

.PHONY: build demo tools test test-short test-packages test-sql-files test-invariants test-race test-trino test-spark test-emulators fuzz lint chdb bench dist

build:
	go build -o bin/pggateway ./cmd/pggateway

demo: build
	bin/pggateway demo

# Installs the servers and clients that the tests drive. A test whose tool is missing skips, and says so.
tools:
	.ci/install-tools

test: tools
	go test -timeout 15m $(TESTFLAGS) ./...

# Runs the tests that need no server or client besides the gateway: those of the packages, and the SQL files.
test-short:
	$(MAKE) -j2 test-packages test-sql-files

test-packages:
	go test -short -vet=off $(TESTFLAGS) $$(go list ./... | grep -v -e /integration -e /cmd/)

test-sql-files:
	go test -short -vet=off $(TESTFLAGS) ./integration -run '^TestSQLFiles$$'

# Runs the tests that make the most plans and recycle the most arrays, with the checks of internal/base/invariants on.
test-invariants:
	go test -vet=off -tags=disable_grpc_modules,invariants $(TESTFLAGS) ./internal/base/memory ./optimizer/...
	go test -vet=off -tags=disable_grpc_modules,invariants $(TESTFLAGS) ./integration \
		-run '^TestSQLFiles$$|TestRandomQueries|TestRandomReflections|TestSpilling|TestGroupingsOfManyGroups|TestManyWorkers'

# Runs the tests in which most happens at once under the race detector. That compiles every dependency
# again, so those are left unoptimized.
test-race:
	CGO_CFLAGS=-O0 go test -race -vet=off -gcflags='all=-N -l -dwarf=false' -gcflags=std=-dwarf=false -gcflags=./...=-dwarf=false \
		$(TESTFLAGS) ./integration -run 'TestSoak|TestGroupingsOfManyGroups|TestManyWorkers|TestCancelAndTerminate' -soak 10s

# Checks that a real Trino reads our tables, and gives our rows for the queries that are sent to it.
test-trino:
	go test -timeout 60m ./integration -run Trino -trino 300

# Checks that a real Spark gives the rows that we read from its views.
SPARK = $(dir $(TOOLS))spark
test-spark:
	test -d $(SPARK) || micromamba create -q -y -p $(SPARK) -c conda-forge pyspark=4.1 openjdk=17
	JAVA_HOME=$(SPARK)/lib/jvm go test ./integration -run Spark -spark $(SPARK)/bin/python -v

# Needs moto_server, azurite-blob and fake-gcs-server on PATH.
test-emulators:
	go test ./integration -run CloudEmulators -emulators -v

FUZZTIME ?= 1m
fuzz:
	@for package in $$(grep -rl --include='*_test.go' '^func Fuzz' . | xargs -n1 dirname | sort -u); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit 1; \
		done; \
	done

# Installs ClickHouse's embedded build, the benchmark's second peer, from its makers' npm package.
CHDB = $(dir $(TOOLS))chdb
chdb: $(CHDB)/libchdb.so
$(CHDB)/libchdb.so:
	npm install --ignore-scripts --prefix $(CHDB) chdb@3.4.0
	ln -s $(CHDB)/node_modules/@chdb/lib-*/libchdb.so $@

# BENCHFLAGS takes flags and then suites, such as "-quick tpch".
bench: build chdb
	cd bench && go run . -chdb $(CHDB)/libchdb.so $(BENCHFLAGS)

# The parser and SQLite are C, so an archive for another platform needs its compiler:
#   GOARCH=arm64 CGO_ENABLED=1 CC=aarch64-linux-gnu-gcc make dist
dist:
	rm -rf dist/$(RELEASE)
	mkdir -p dist/$(RELEASE)/completions
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o dist/$(RELEASE)/pggateway ./cmd/pggateway
	for shell in bash zsh fish; do \
		GOOS= GOARCH= CC= go run ./cmd/pggateway completion $$shell >dist/$(RELEASE)/completions/pggateway.$$shell || exit 1; \
	done
	cp -r LICENSE README.md docs dist/$(RELEASE)/
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	cd dist && { sha256sum *.tar.gz 2>/dev/null || shasum -a 256 *.tar.gz; } >SHA256SUMS

lint:
	go build ./...
	go vet ./...
	PATH="$(TOOLS)/bin:$$PATH" golangci-lint run
	cd bench && go vet ./... && PATH="$(TOOLS)/bin:$$PATH" golangci-lint run
