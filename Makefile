GOLANGCI_LINT ?= golangci-lint

# The race detector needs cgo, which Go turns off where there is no C compiler.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build test lint bench simulate chaos fuzz lint-console browser-test interop cluster-test

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/vocerod

# The race detector rules out the memory caps of e2e/limits, and the raw system calls of internal/tcp.
test:
	go test $(RACE) ./...
	$(if $(and $(RACE),$(filter linux,$(shell go env GOOS))),go test ./e2e/limits ./internal/tcp)

lint:
	$(GOLANGCI_LINT) run

# For example: make bench BENCH="-run voice -time 5s"
bench: build
	go run ./e2e/bench $(BENCH)

# For example: make simulate SEEDS=1000000
SEEDS ?= 10000
simulate:
	go test ./e2e/sim -timeout 0 -seeds $(SEEDS) -mutants

# Linux only. For example: make chaos KILLS=20 CYCLES=1000
KILLS ?= 200
CYCLES ?= 10000
chaos:
	go test ./e2e/chaos -count=1 -timeout 0 -v -kills $(KILLS) -cycles $(CYCLES)

# Runs each fuzz target in turn. For example: make fuzz FUZZ=Relay FUZZTIME=10m
FUZZTIME ?= 2m
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz$(FUZZ)[A-Za-z]*' actors internal transport upstream | sed 's|/[^/]*:func | |' | \
	while read -r package target; do \
		echo "$$package $$target"; \
		go test ./$$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s $(FUZZFLAGS) || exit; \
	done

# Needs Python 3.15, Node.js 26 and git. For example: make interop INTEROP="-run Conformance -v"
interop:
	e2e/interop/install.sh
	go test -tags interop -count=1 ./e2e/interop $(INTEROP)

# The console's checks need Node.js 26, and its tests need chromium on PATH.
node_modules: package-lock.json
	npm ci --ignore-scripts
	touch $@

lint-console: node_modules
	npm run lint

# For example: make browser-test BROWSER_TEST="-run Voice -screenshots $PWD/bin/views"
browser-test: node_modules
	go test -tags browser -count=1 ./e2e/browser $(BROWSER_TEST)

# Needs etcd and PostgreSQL. Without -race, which finds races in Proto.Actor's cluster.
cluster-test:
	go test -tags cluster -count=1 -timeout 30m -v ./e2e/cluster $(CLUSTER_TEST)

include deploy/local/local.mk
