version: "2"
run:
  build-tags: [integration]
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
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
  settings:
    depguard:
      # The layers of docs/design.md.
      rules:
        without-beam:
          files: ["**/io/storage/**", "**/io/codec/**", "**/fault/**", "**/io/record/**", "**/io/result/**", "**/internal/text/**", "**/internal/hadoop/**", "**/internal/engine/**", "**/internal/commit/**", "**/internal/command/**", "!$test"]
          deny:
            - {pkg: github.com/apache/beam, desc: this layer needs no Beam}
            - {pkg: github.com/beamtally/beamtally/io/textfile, desc: this layer needs no Beam}
            - {pkg: github.com/beamtally/beamtally/io/partfile, desc: this layer needs no Beam}
            - {pkg: github.com/beamtally/beamtally/transforms, desc: this layer needs no Beam}
            - {pkg: github.com/beamtally/beamtally/internal/runner/wire, desc: this layer needs no Beam}
        storage:
          files: ["**/io/storage/**", "**/io/codec/**", "**/fault/**", "!$test"]
          deny:
            - {pkg: github.com/beamtally/beamtally/io/record, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/internal/engine, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/internal/commit, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/io/result, desc: it is in a higher layer}
        records:
          files: ["**/io/record/**", "**/internal/text/**", "!$test"]
          deny:
            - {pkg: github.com/beamtally/beamtally/internal/engine, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/internal/commit, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/io/result, desc: it is in a higher layer}
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - {pkg: github.com/beamtally/beamtally/internal/commit, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/io/result, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/internal/text/datetext, desc: it is in a higher layer}
        textfile:
          files: ["**/io/textfile/**", "!$test"]
          deny:
            - {pkg: github.com/beamtally/beamtally/transforms, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/io/partfile, desc: it is in a higher layer}
        tally:
          files: ["**/transforms/tally/**", "!$test"]
          deny:
            - {pkg: github.com/beamtally/beamtally/transforms/words, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/transforms/dedup, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/transforms/dates, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/io/partfile, desc: it is in a higher layer}
        partfile:
          files: ["**/io/partfile/**", "!$test"]
          deny:
            - {pkg: github.com/beamtally/beamtally/transforms/words, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/transforms/dedup, desc: it is in a higher layer}
            - {pkg: github.com/beamtally/beamtally/transforms/dates, desc: it is in a higher layer}
        jobs:
          files: ["**/transforms/words/**", "**/transforms/dedup/**", "**/transforms/near/**", "**/transforms/internal/**", "**/transforms/dates/**", "**/examples/**", "!$test"]
          deny:
            - {pkg: github.com/beamtally/beamtally/internal/engine, desc: a job uses only tally's public interface}
            - {pkg: github.com/beamtally/beamtally/internal/commit, desc: a job uses only tally's public interface}
        library:
          files: ["**/io/**", "**/transforms/**", "**/fault/**", "!$test"]
          deny:
            - {pkg: github.com/beamtally/beamtally/pipelines, desc: the library knows no command line}
            - {pkg: github.com/beamtally/beamtally/internal/command, desc: the library knows no command line}
            - {pkg: github.com/beamtally/beamtally/internal/dev, desc: the library knows no command line}
  exclusions:
    rules:
      # The methods of a back end are documented once, in package driver.
      - linters: [revive]
        text: 'exported method (Cluster|Disk|Bucket)\.'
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
