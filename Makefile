GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
PYPROJECT := bench/peers/programs/pyproject.toml
TESTFLAGS ?=
BENCH ?= peers fleet api extract snapshot quality documents sites miniwob destinations

.PHONY: test-images test-clients test-warc test-interop test-openapi
.PHONY: build demo test test-short test-live test-writes test-large chaos test-deploy seccomp bench lint browser redis postgres s3 axe tesseract desktop

build: ## Build the four programs into bin/
	go build -o bin/ ./cmd/...

demo: build browser ## Run the fleet on a small bundled site
	go run ./examples/demo

test: browser redis postgres tesseract ## Run every test, on real NATS, Redis, PostgreSQL, SeaweedFS, Chromium and Tesseract
	-@$(MAKE) --no-print-directory s3 # without it, the tests of buckets are skipped
	-@$(MAKE) --no-print-directory desktop # without it, the tests of windows are skipped
	-@$(MAKE) --no-print-directory axe # without it, the dashboard's accessibility is not checked
	go test -count=1 -timeout 45m -parallel 4 $(TESTFLAGS) ./...

test-short: ## Run the tests that need no browser and no built program, but for the PDF reader's, which is slow to start
	go test -short $(TESTFLAGS) $$(go list ./internal/... ./pkg/... | grep -v /page/pdf)

test-live: browser ## Run extraction and an agent on the model at LLM_BASE_URL
	go test -count=1 -timeout 60m -tags live -run Live -v $(TESTFLAGS) ./e2e

test-large: browser redis postgres tesseract ## Run the system tests again with every job on disk, folded and on shards
	go test -count=1 -timeout 60m -parallel 4 $(TESTFLAGS) ./e2e/inprocess -large

test-writes: browser redis ## Try every way for a page to write under every label; make test tries a sample
	go test -count=1 -timeout 60m -run TestNoWriteGoesUnaskedOrTwice $(TESTFLAGS) ./e2e -cross

chaos: browser redis postgres s3 ## Deal a fleet 200 faults; FAULTS and SEED change that, and several seeds run at once
	scripts/chaos $(or $(FAULTS),200) $(or $(SEED),$(shell date +%s))

test-deploy: ## Put the manifests, the compose file, the seccomp profile and the alerts before the real programs that read them
	dir=$$(scripts/deploy-tools) && PATH="$$dir:$$PATH" go test -count=1 -timeout 15m -tags deploy -run Accept $(TESTFLAGS) ./e2e

test-warc: browser ## Put WARC files before warcio and pywb, and read those of wget
	python3 -m venv tools/.venv-warc
	tools/.venv-warc/bin/pip install --quiet --disable-pip-version-check -r tools/warc-requirements.txt
	PATH="$(CURDIR)/tools/.venv-warc/bin:$$PATH" go test -count=1 -tags warc -run WARC $(TESTFLAGS) ./e2e

test-interop: ## Put Parquet files before pyarrow and DuckDB, and webhooks before Python's standardwebhooks
	python3 -m venv tools/.venv-interop
	tools/.venv-interop/bin/pip install --quiet --disable-pip-version-check -r tools/interop-requirements.txt
	PATH="$(CURDIR)/tools/.venv-interop/bin:$$PATH" go test -count=1 -tags interop -run Interop $(TESTFLAGS) ./internal/output/destination

test-openapi: ## Generate a Python client from the API's document, and run a job with it
	python3 -m venv tools/.venv-openapi
	tools/.venv-openapi/bin/pip install --quiet --disable-pip-version-check openapi-python-client==0.29.1
	PATH="$(CURDIR)/tools/.venv-openapi/bin:$$PATH" go test -count=1 -tags openapi -run GeneratedPython $(TESTFLAGS) ./e2e

test-clients: browser ## Run Firecrawl's own clients, and LangChain's loader, against trawl serve
	python3 -m venv tools/.venv-clients
	tools/.venv-clients/bin/pip install --quiet --disable-pip-version-check -r tools/clients/requirements.txt
	npm --prefix tools ci --no-audit --no-fund
	go test -count=1 -tags clients -run TestClients $(TESTFLAGS) ./e2e

test-images: redis ## Build the two images with buildah, and run each role from its own; it needs root, on Debian
	scripts/test-images $${TMPDIR:-/tmp}/trawl-images

seccomp: ## Write the seccomp profile for Chromium's sandbox again, on Linux
	go -C tools run ./seccomp >k8s/seccomp/chromium.json

bench: build browser redis postgres ## Measure every figure in the manual; BENCH names some of peers, fleet, api, extract, snapshot, quality, documents, sites, miniwob and destinations
	@missed=; for name in $(BENCH); do go run ./bench/$$name || missed="$$missed $$name"; done; \
	test -z "$$missed" || { echo "Failed, or missed a target:$$missed" >&2; exit 1; }

lint: ## Check the Go, the JavaScript and the Python
	go vet -tags clients,live,deploy,warc,interop,openapi ./...
	GOOS=windows go build ./pkg/browserfleet ./internal/page/ocr
	go mod tidy -diff
	go -C tools mod tidy -diff
	go run $(GOLANGCI_LINT) run
	npm --prefix tools ci --no-audit --no-fund
	tools/node_modules/.bin/biome ci --error-on-warnings
	tools/node_modules/.bin/tsc --project tools/tsconfig.json
	tools/node_modules/.bin/tsc --project tools/tsconfig.node.json
	python3 -m venv tools/.venv
	tools/.venv/bin/pip install --quiet --disable-pip-version-check -r tools/requirements.txt
	tools/.venv/bin/ruff check --no-cache --config $(PYPROJECT) bench scripts tools/clients
	tools/.venv/bin/ruff format --no-cache --config $(PYPROJECT) --check bench scripts tools/clients
	tools/.venv/bin/mypy --config-file $(PYPROJECT) --cache-dir tools/.venv/mypy bench/peers/programs scripts/prices.py scripts/interop tools/clients

.PHONY: dist
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

dist: ## Build the release's archives into dist/; VERSION and PLATFORMS change that
	@scripts/dist '$(VERSION)' $(PLATFORMS)

browser:
	@scripts/need browser

redis:
	@scripts/need redis

postgres:
	@scripts/need postgres

s3:
	@scripts/need s3

axe:
	@test -e tools/node_modules/axe-core/axe.min.js || npm --prefix tools ci --no-audit --no-fund

tesseract:
	@scripts/need tesseract

desktop:
	@scripts/need xvfb
	@scripts/need windowed-browser
