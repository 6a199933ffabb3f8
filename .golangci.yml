version: "2"

run:
  build-tags: [integration]
  allow-serial-runners: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [tidings]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - fatcontext
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - gocyclo
    - godox
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^testing\.(T|B|F|TB)\.Skip(f|Now)?$
          msg: a skipped test checks nothing; put it behind the integration build tag
        - pattern: \.AutoMigrate$
          msg: the goose migrations own the schema
    gocyclo:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
    sloglint:
      static-msg: true
    testifylint:
      disable: [require-error]

    # Imports run one way. Each rule denies all of our packages except those that it allows.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/event/*.go", "**/model/*.go", "**/configs/*.go", "**/internal/broker/*.go", "**/internal/wait/*.go", "!$test"]
          deny: &ours
            - pkg: tidings/
              desc: imports run one way; see the depguard rules in .golangci.yml
        support:
          list-mode: lax
          files:
            - "**/internal/batch/*.go"
            - "**/internal/broker/*/*.go"
            - "**/internal/dedup/*.go"
            - "**/internal/jobs/*.go"
            - "**/internal/metrics/*.go"
            - "**/internal/outage/*.go"
            - "**/internal/redisconn/*.go"
            - "**/internal/task/*.go"
            - "**/internal/wake/*.go"
            - "!$test"
          deny:
            - {pkg: tidings/consumer, desc: it imports this package}
            - {pkg: tidings/handler, desc: it imports this package}
            - {pkg: tidings/producer, desc: it imports this package}
            - {pkg: tidings/service, desc: it imports this package}
            - {pkg: tidings/internal/wiring, desc: it imports this package}
        store:
          list-mode: lax
          files: ["**/internal/store/*.go", "!$test"]
          deny: *ours
          allow: [tidings/model]
        producer-and-consumer:
          list-mode: lax
          files: ["**/producer/*.go", "**/consumer/*.go", "!$test"]
          deny: *ours
          allow: [tidings/event, tidings/internal/jobs]
        sending-and-listening:
          list-mode: lax
          files: ["**/internal/outbox/*.go", "**/internal/produce/*.go", "**/internal/listen/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/consumer
            - tidings/producer
            - tidings/event
            - tidings/model
            - tidings/internal/broker$
            - tidings/internal/dedup
            - tidings/internal/jobs
            - tidings/internal/lease
            - tidings/internal/metrics
            - tidings/internal/outage
            - tidings/internal/store
            - tidings/internal/wait
            - tidings/internal/wake
        service-shared:
          list-mode: lax
          files: ["**/service/*.go", "!$test"]
          deny: *ours
          allow: [tidings/model, tidings/internal/store]
        text:
          list-mode: lax
          files: ["**/service/text/*.go", "!$test"]
          deny: *ours
          allow: [tidings/configs, tidings/model]
        service-helpers:
          list-mode: lax
          files: ["**/service/internal/*/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/model
            - tidings/service$
            - tidings/internal/batch
            - tidings/internal/jobs
            - tidings/internal/slicesx
            - tidings/internal/store
        forum:
          list-mode: lax
          files: ["**/service/forum/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/event
            - tidings/model
            - tidings/service$
            - tidings/service/internal/
            - tidings/internal/slicesx
            - tidings/internal/store
            - tidings/internal/task
            - tidings/service/text
            - tidings/internal/outbox
            - tidings/internal/metrics
        inbox:
          list-mode: lax
          files: ["**/service/inbox/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/event
            - tidings/model
            - tidings/service$
            - tidings/service/internal/
            - tidings/internal/slicesx
            - tidings/internal/store
            - tidings/internal/task
            - tidings/service/forum
            - tidings/service/text
            - tidings/internal/jobs
            - tidings/internal/metrics
            - tidings/internal/wait
            - tidings/internal/wake
        channel:
          list-mode: lax
          files: ["**/service/channel/*.go", "**/service/channel/*/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/service/channel$
            - tidings/service/text
            - tidings/internal/jobs
            - tidings/configs
            - tidings/consumer
            - tidings/model
            - tidings/service/inbox
            - tidings/internal/batch
            - tidings/internal/signed
            - tidings/internal/slicesx
            - tidings/internal/wait
        lookup:
          list-mode: lax
          files: ["**/service/lookup/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/model
            - tidings/service/forum
            - tidings/service/inbox
            - tidings/service/internal/
            - tidings/service/text
            - tidings/internal/jobs
            - tidings/internal/outage
            - tidings/internal/signed
            - tidings/internal/slicesx
            - tidings/internal/store
            - tidings/internal/userjson
        transfer-and-upkeep:
          list-mode: lax
          files: ["**/service/transfer/*.go", "**/service/upkeep/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/event
            - tidings/model
            - tidings/service$
            - tidings/service/internal/
            - tidings/internal/slicesx
            - tidings/internal/store
            - tidings/internal/task
            - tidings/service/forum
            - tidings/service/inbox
            - tidings/service/text
            - tidings/internal/userjson
            - tidings/internal/wait
        operate:
          list-mode: lax
          files: ["**/service/upkeep/operate/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/configs
            - tidings/event
            - tidings/model
            - tidings/producer
            - tidings/service/inbox
            - tidings/internal/broker$
            - tidings/internal/jobs
            - tidings/internal/listen
            - tidings/internal/outbox
            - tidings/internal/produce
            - tidings/internal/slicesx
            - tidings/internal/store
            - tidings/internal/userjson
        handler:
          list-mode: lax
          files: ["**/handler/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/handler/
            - tidings/model
            - tidings/service
            - tidings/internal/jobs
            - tidings/internal/metrics
            - tidings/internal/slicesx
            - tidings/internal/userjson
            - tidings/internal/wait
            - tidings/web
        handler-without-sql:
          list-mode: lax
          files: ["**/handler/*.go", "!$test"]
          deny:
            - {pkg: database/sql, desc: a handler calls the service}
            - {pkg: gorm.io, desc: a handler calls the service}
        command:
          list-mode: lax
          files: ["**/cmd/*.go", "!$test"]
          deny: *ours
          allow:
            - tidings/configs
            - tidings/event
            - tidings/model
            - tidings/producer
            - tidings/service
            - tidings/app
            - tidings/internal/wiring
            - tidings/internal/broker$
            - tidings/demo
            - tidings/internal/headroom
            - tidings/internal/jobs

  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      # A test's requests end with the test, and its helpers often get the same argument every time.
      - path: _test\.go$
        linters: [bodyclose, gocyclo, noctx, unparam]
