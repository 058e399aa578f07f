GOLANGCI_LINT ?= golangci-lint

# The race detector needs cgo, which Go turns off where there is no C compiler.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build test lint bench simulate

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/vocerod

test:
	go test $(RACE) ./...

lint:
	$(GOLANGCI_LINT) run

# For example: make bench BENCH="-run voice -time 5s"
bench:
	go run ./e2e/bench $(BENCH)

# For example: make simulate SEEDS=1000000
SEEDS ?= 10000
simulate:
	go test ./e2e/sim -timeout 0 -seeds $(SEEDS) -mutants
