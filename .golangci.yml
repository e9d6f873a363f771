version: "2"
run:
  build-tags: [integration]
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  exclusions:
    rules:
      # A deferred Close is of something that was only read, or is a second try.
      - linters: [errcheck]
        source: 'defer .*\.(Close|RemoveAll)\('
      # A DoFn's methods are called by Beam, which fixes their signatures.
      - linters: [unparam]
        source: 'Fn\) [A-Z]'
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/beamtally/beamtally]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
