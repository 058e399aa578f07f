version: "2"

run:
  build-tags: [browser, cluster, interop]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - zerologlint
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      checks: [all, -QF*, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022] # the defaults, less quick fixes
    # cmd -> transport -> actors -> upstream -> messages. The helpers in internal
    # import only messages and each other, and only cmd imports the demo.
    depguard:
      rules:
        messages:
          files: ["${base-path}/messages/**"]
          deny:
            - {pkg: github.com/vocerod/vocerod/, desc: messages imports nothing of ours}
        internal:
          files: ["${base-path}/internal/**"]
          deny:
            - {pkg: github.com/vocerod/vocerod/upstream, desc: imports run one way}
            - {pkg: github.com/vocerod/vocerod/actors, desc: imports run one way}
            - {pkg: github.com/vocerod/vocerod/transport, desc: imports run one way}
        upstream:
          files: ["${base-path}/upstream/**"]
          deny:
            - {pkg: github.com/vocerod/vocerod/actors, desc: imports run one way}
            - {pkg: github.com/vocerod/vocerod/transport, desc: imports run one way}
        actors:
          files: ["${base-path}/actors/**"]
          deny:
            - {pkg: github.com/vocerod/vocerod/transport, desc: imports run one way}
        demo:
          files: [$all, "!${base-path}/cmd/**", "!${base-path}/internal/demo/**"]
          deny:
            - {pkg: github.com/vocerod/vocerod/internal/demo, desc: the runtime does not depend on the example}
        e2e:
          files: [$all, "!$test", "!${base-path}/e2e/**"]
          deny:
            - {pkg: github.com/vocerod/vocerod/e2e, desc: fakes stay out of the product}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
