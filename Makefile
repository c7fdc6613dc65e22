# `make help` lists the targets.

GOLANGCI_LINT := bin/tools/golangci-lint-v2.15.0
SKIPS := bin/skipped-tests
PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

export CGO_ENABLED := 0

.PHONY: help build demo test lint chaos bench dist install clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build bin/tcdispatch and bin/tcmock
	go build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/...

demo: build ## translate sample files against a mock Teamcenter
	bin/tcdispatch demo --once

test: ## run all tests; RACE=1 adds the race detector, which needs a C compiler
	@mkdir -p bin && : >$(SKIPS)
	TCDISPATCH_TEST_SKIPS="$(CURDIR)/$(SKIPS)" $(if $(RACE),CGO_ENABLED=1) go test $(if $(RACE),-race -vet=off) -count 1 -timeout 20m ./...
	@sort $(SKIPS) | uniq -c

lint: $(GOLANGCI_LINT) ## run golangci-lint and go vet, for Windows too
	$(GOLANGCI_LINT) run ./...
	cd integration/bench && ../../$(GOLANGCI_LINT) run --build-tags peers ./...
	go vet ./...
	GOOS=windows go vet ./...

chaos: ## run 10,000 requests under seeded random faults
	go test ./integration/failover -run 'TestChaos$$' -count 1 -v -timeout 60m -chaos.full

bench: build ## measure the whole path beside its peers; BENCH passes flags
	cd integration/bench && go run . $(BENCH)

dist: ## build the archives and the .deb into dist/
	VERSION=$(VERSION) packaging/dist.sh

install: build ## copy both programs to PREFIX/bin (/usr/local)
	install -d $(DESTDIR)$(PREFIX)/bin
	install bin/tcdispatch bin/tcmock $(DESTDIR)$(PREFIX)/bin

clean: ## remove bin/ and dist/
	rm -rf bin dist

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(subst golangci-lint-,,$(@F))
	mv $(@D)/golangci-lint $@
