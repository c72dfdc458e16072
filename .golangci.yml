version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    # Each folder imports only those before it: expressions, bpmn, boundary,
    # interpreter, persistence, engine, fixtures, server, cmd.
    depguard:
      rules:
        expressions:
          files: ["${base-path}/expressions/**", "!$test"]
          deny:
            - pkg: github.com/belay-bpmn/belay/bpmn
            - pkg: github.com/belay-bpmn/belay/boundary
            - pkg: github.com/belay-bpmn/belay/interpreter
            - pkg: github.com/belay-bpmn/belay/persistence
            - pkg: github.com/belay-bpmn/belay/engine
            - pkg: github.com/belay-bpmn/belay/fixtures
            - pkg: github.com/belay-bpmn/belay/server
            - pkg: github.com/belay-bpmn/belay/cmd
        bpmn:
          files: ["${base-path}/bpmn/**", "!$test"]
          deny:
            - pkg: github.com/belay-bpmn/belay/boundary
            - pkg: github.com/belay-bpmn/belay/interpreter
            - pkg: github.com/belay-bpmn/belay/persistence
            - pkg: github.com/belay-bpmn/belay/engine
            - pkg: github.com/belay-bpmn/belay/fixtures
            - pkg: github.com/belay-bpmn/belay/server
            - pkg: github.com/belay-bpmn/belay/cmd
        boundary:
          files: ["${base-path}/boundary/**", "!$test"]
          deny:
            - pkg: github.com/belay-bpmn/belay/interpreter
            - pkg: github.com/belay-bpmn/belay/persistence
            - pkg: github.com/belay-bpmn/belay/engine
            - pkg: github.com/belay-bpmn/belay/fixtures
            - pkg: github.com/belay-bpmn/belay/server
            - pkg: github.com/belay-bpmn/belay/cmd
        interpreter:
          files: ["${base-path}/interpreter/**", "!$test"]
          deny:
            - pkg: github.com/belay-bpmn/belay/persistence
            - pkg: github.com/belay-bpmn/belay/engine
            - pkg: github.com/belay-bpmn/belay/fixtures
            - pkg: github.com/belay-bpmn/belay/server
            - pkg: github.com/belay-bpmn/belay/cmd
        persistence:
          files: ["${base-path}/persistence/**", "!$test"]
          deny:
            - pkg: github.com/belay-bpmn/belay/engine
            - pkg: github.com/belay-bpmn/belay/fixtures
            - pkg: github.com/belay-bpmn/belay/server
            - pkg: github.com/belay-bpmn/belay/cmd
        engine:
          files: ["${base-path}/engine/**", "!$test"]
          deny:
            - pkg: github.com/belay-bpmn/belay/fixtures
            - pkg: github.com/belay-bpmn/belay/server
            - pkg: github.com/belay-bpmn/belay/cmd
        fixtures:
          files: ["${base-path}/fixtures/**", "!$test"]
          deny:
            - pkg: github.com/belay-bpmn/belay/server
            - pkg: github.com/belay-bpmn/belay/cmd
        server:
          files: ["${base-path}/server/**", "!$test"]
          deny:
            - pkg: github.com/belay-bpmn/belay/cmd
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
