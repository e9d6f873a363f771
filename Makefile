export CGO_ENABLED := 0

# The tag leaves out a transport of the Cloud Storage client that is never used,
# which shortens start-up.
BUILD := go build -trimpath -buildvcs=true -tags
TAGS := disable_grpc_modules
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
CLUSTER := internal/cluster/cluster
LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
FUZZTIME ?= 30s

.PHONY: help build test race lint fuzz integration bench dist check-install hdfs flink s3 stop

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 15

build: ## build the commands into bin/
	$(BUILD) $(TAGS) -o bin/ ./cmd/...

test: ## run the tests, which need only Go
	go test ./...
	go test -tags purego ./io/record/scan ./internal/engine
	GODEBUG=cpu.avx512bw=off go test -count=1 ./io/record/scan

race: ## run the concurrent packages under the race detector (needs a C compiler)
	CGO_ENABLED=1 go test -race ./internal/engine ./io/... ./transforms/tally ./pipelines

lint: ## run go vet and golangci-lint
	go vet -tags integration ./...
	go run $(LINT) run

fuzz: ## run each fuzz target for FUZZTIME
	@set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME); done

integration: ## test against real HDFS, Kerberos, Flink and S3 (needs Java 25, Maven, MIT Kerberos, micromamba)
	go test -tags integration -count=1 -p 1 -timeout 45m -run 'HDFS|Failover|Kerberos|Flink|SeaweedFS' ./io/storage/s3 ./pipelines ./internal/dev/cmdtest
	go test -run TestAnyOrderOfTwoLiveJobs ./internal/commit -interruptions=3
	go test -run TestEachOperationFails/gs ./pipelines -every-fault

bench: build ## time the commands beside their peers; ROWS=regexp picks rows
	$(BUILD) $(TAGS),purego -o bin/portable/ ./cmd/...
	$(BUILD) $(TAGS) -o bin/examples/ ./examples/...
	go run ./internal/dev/bench $(if $(ROWS),-rows '$(ROWS)')

dist: ## build archives and their checksums into dist/
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=beamtally-$$os-$$arch; echo $$name; \
		GOOS=$$os GOARCH=$$arch $(BUILD) $(TAGS) -ldflags='-s -w' -o dist/$$name/ ./cmd/...; \
		cp -R README.md docs dist/$$name/; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -czf dist/$$name.tar.gz -C dist $$name; fi; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 beamtally-* >SHA256SUMS

check-install: dist ## try the archive, go install and an importing module, outside the checkout
	.ci/check-install

hdfs: ## start a NameNode and three DataNodes on this machine
	$(CLUSTER) hdfs
	@echo 'HDFS is up. To use it:'; echo '  eval "$$($(CLUSTER) env)"'

flink: ## start Flink and Beam's job server on this machine
	$(CLUSTER) flink
	@echo 'Flink is up. To submit to it:'; eval "$$($(CLUSTER) env)"; \
		echo "  wordcount$$(printf " '%s'" $$FLINK_FLAGS) INPUT OUTPUT"

s3: ## start SeaweedFS on this machine, as S3 with the bucket "bucket"
	$(CLUSTER) s3
	@echo 'S3 is up. To use it:'; echo '  eval "$$($(CLUSTER) env)"'

stop: ## stop what hdfs, flink and s3 have started
	$(CLUSTER) stop
