version: "2"

run:
  build-tags: [live, deploy, warc, interop, openapi]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 25
    lll:
      line-length: 140
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # closing what was only read, and printing, cannot usefully fail
    rules:
      - path: _test\.go
        linters: [gocognit, lll] # a table of cases with its checks reads best in one piece
      - source: '`(json|tool):"'
        linters: [lll] # a struct tag cannot be split

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/trawlfleet/trawl]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
