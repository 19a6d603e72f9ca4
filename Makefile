TOOLS := $(or $(DAYBOOK_TEST_TOOLS),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/daybook)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

# One set of flags, so that the binary, the linters and the tests share what has been compiled.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS 2>/dev/null) -trimpath

# The race detector needs everything compiled anew, so `test` keeps it for concurrent packages with few dependencies.
RACE_PACKAGES := $(addprefix daybook/,internal/store checkpoint snapshot internal/source internal/state internal/status \
	internal/systemd writers/elasticsearch)
OTHER_PACKAGES = $(filter-out $(RACE_PACKAGES) daybook/test/%,$(shell go list ./...))
# The packages whose tests start a MySQL server.
SERVER_PACKAGES = $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | grep '\[.*daybook/test/mysqltest' | cut -d' ' -f1)

.PHONY: build test test-race test-servers soak bench lint demo services services-stop

build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/daybook ./cmd/daybook

# Tests under test/ drive the binary as it ships.
test: services build
	test/services/install mysql-5.7 mysql-8.4 spark
	. .services/env && CGO_ENABLED=1 go test -race -vet off -timeout 20m $(RACE_PACKAGES)
	. .services/env && DAYBOOK=$(CURDIR)/bin/daybook go test -count 1 -vet off -timeout 30m ./test/... $(OTHER_PACKAGES)

test-race: services
	. .services/env && CGO_ENABLED=1 go test -race -vet off -timeout 60m $(OTHER_PACKAGES)

test-servers: services build
	test/services/install mysql-8.0 mysql-8.4 mysql-9 mariadb spark
	. .services/env && DAYBOOK=$(CURDIR)/bin/daybook DAYBOOK_TEST_VERSIONS='8.0 9 mariadb' go test -count 1 -timeout 45m $(SERVER_PACKAGES)

# FAULTS sets the length of the run, and DAYBOOK_SOAK_SEED repeats one.
soak: services
	. .services/env && DAYBOOK_SOAK_FAULTS=$${FAULTS:-1000} go test -count 1 -timeout 0 -v ./test/soak

# BENCH picks some: Peers, Growth, ManyTables or Latency.
bench: services build
	. .services/env && DAYBOOK=$(CURDIR)/bin/daybook go test -p 1 -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 0 -v ./test/bench/...

lint:
	test/services/install golangci-lint
	go vet ./...
	$(TOOLS)/bin/golangci-lint run ./...

demo: build
	go run ./test/demo bin/daybook

-include deploy/package.mk

services:
	@test/services/install-system
	@test/services/control start

services-stop:
	@test/services/control stop
