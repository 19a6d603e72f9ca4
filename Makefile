TOOLS := $(or $(DAYBOOK_TEST_TOOLS),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/daybook)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

# The packages whose tests start a MySQL server.
SERVER_PACKAGES = $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | grep '\[.*daybook/test/mysqltest' | cut -d' ' -f1)

.PHONY: build test test-servers soak bench lint demo services services-stop

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-X main.version=$(VERSION)' -o bin/daybook ./cmd/daybook

# The race detector covers the product's own packages. Tests under test/ drive the binary as it ships.
test: services build
	test/services/install mysql-5.7 mysql-8.4 spark
	. .services/env && go test -race -timeout 20m $$(go list ./... | grep -v '^daybook/test/')
	. .services/env && DAYBOOK=$(CURDIR)/bin/daybook go test -count 1 -timeout 30m ./test/...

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
