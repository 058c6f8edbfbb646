version: "2"
run:
  build-tags: [realmodel]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - funlen
    - gocritic
    - nilerr
    - revive
    - rowserrcheck
    - unconvert
    - usetesting
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (*os.File).Close, (*database/sql.Rows).Close]
    funlen: {lines: 80, statements: 60}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Sleep|After)$', msg: "core is pure: time comes with the events"}
    # The layers of docs/architecture.md. Imports point down only; tests may reach further.
    depguard:
      rules:
        core:
          files: ["**/internal/core/**", "!$test"]
          list-mode: strict
          allow: [$gostd, modus/internal/core, github.com/go-json-experiment/json, github.com/google/jsonschema-go, github.com/bmatcuk/doublestar, github.com/aymanbagabas/go-udiff, mvdan.cc/sh/v3/syntax, golang.org/x/text]
        core-is-pure:
          files: ["**/internal/core/**", "!$test"]
          deny:
            - {pkg: os, desc: core does no I/O}
            - {pkg: net, desc: core does no I/O}
            - {pkg: syscall, desc: core does no I/O}
            - {pkg: database, desc: core does no I/O}
            - {pkg: math/rand, desc: core is deterministic}
        core-vocabulary:
          files: ["**/internal/core/{event,tool,mode,plan,subpath,suggest,text}/**", "!$test"]
          deny:
            - {pkg: modus/internal/core/session, desc: the vocabulary is below the fold}
            - {pkg: modus/internal/core/gate, desc: the vocabulary is below the gate}
            - {pkg: modus/internal/core/transcript, desc: the vocabulary is below the transcript}
        outside-world:
          files: ["**/internal/{model,store,sandbox,checkpoint,workspace,document,service,scholar,paper,markdown,chat,memory,config}/**", "!$test"]
          deny:
            - {pkg: modus/internal/agent, desc: imports point down}
            - {pkg: modus/internal/rail, desc: imports point down}
            - {pkg: modus/internal/app, desc: imports point down}
            - {pkg: modus/internal/surface, desc: imports point down}
        family-members:
          files: ["**/internal/{model,store,sandbox,checkpoint,workspace,config,agent,rail,surface}/**", "!$test"]
          list-mode: lax
          allow: [modus/internal/model/body$, modus/internal/model/catalog$, modus/internal/model/modeltest$]
          deny:
            - {pkg: modus/internal/model/, desc: only app wires a family's members}
            - {pkg: modus/internal/chat/, desc: only app wires a family's members}
            - {pkg: modus/internal/store/, desc: only app wires a family's members}
            - {pkg: modus/internal/rail/, desc: only app wires a family's members}
        sandbox-members:
          files: ["**/internal/{model,store,checkpoint,workspace,config,agent,rail,surface}/**", "!$test"]
          list-mode: lax
          allow: [modus/internal/sandbox/target$]
          deny:
            - {pkg: modus/internal/sandbox/, desc: only app wires a family's members}
        agent-and-rails:
          files: ["**/internal/{agent,rail}/**", "!$test"]
          deny:
            - {pkg: modus/internal/app, desc: imports point down}
            - {pkg: modus/internal/surface, desc: imports point down}
        rails:
          files: ["**/internal/rail/**", "!$test"]
          deny:
            - {pkg: modus/internal/core/gate, desc: a tool holds no permission logic}
        app:
          files: ["**/internal/app/**", "!$test"]
          deny:
            - {pkg: modus/internal/surface, desc: imports point down}
        surfaces:
          files: ["**/internal/surface/**", "!$test"]
          deny:
            - {pkg: modus/internal/agent, desc: surfaces go through app}
  exclusions:
    rules:
      - {path-except: internal/core/, linters: [forbidigo]}
      - {path: _test\.go, linters: [forbidigo, funlen]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
