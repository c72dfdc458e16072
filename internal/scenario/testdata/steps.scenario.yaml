scenario: User task steps, with a listener
steps:
  - start
  - claim: read
    by: ann
  - claim: read
    by: bob
    refused: INVALID_STATE
  - unassign: read
  - assign: read
    to: bob
  - startTask: read
  - updateTask: read
    candidateGroups: [legal, sales]
    dueDate: P1D
    priority: 80
  - expect:
      tasks: [{element: read, assignee: bob, started: true, candidateGroups: [legal, sales], dueDate: "2030-01-02T09:00:00Z", priority: 80}]
  - complete: read
    action: approve
  - take: audit
    expect: {kind: TASK_LISTENER, event: COMPLETING, action: approve, assignee: bob}
  - complete: audit
    denied: true
    reason: too early
  - expect: {tasks: [{state: created}]}
  - complete: read
  - complete: audit
    corrections: {assignee: cy, dueDate: ""}
  - expect: {active: tools, history: [denied, cy]}
---
scenario: Ad-hoc steps
steps:
  - start: review
    before: tools
  - activate: [search, {element: fetch, variables: {page: 2}}]
    in: tools
  - take: web
    max: 5
    expect: {count: 2, element: search}
  - updateJob: fetch
    retries: 7
    timeout: 1h
  - expect: {jobs: [web, {element: fetch, retries: 7, due: 1h}]}
  - complete: web
    nth: 2
  - expect: {active: search}
  - complete: search
  - complete: agent
    activate: note
  - complete: think
    fulfilled: true
  - expect: {state: completed, completed: [fetch, search, tools, note, agent]}
---
scenario: Operator steps
steps:
  - start
  - modify:
    move: [{from: read, to: search, variables: {moved: true}, locals: {search: {page: 1}}}]
  - set: {depth: 2}
    scope: tools
    local: true
  - expect: {scope: search, variables: {page: 1}}
  - expect: {active: search, variables: {moved: true}, absent: depth}
  - expect: {scope: tools, variables: {depth: 2}}
  - fail: search
    retries: 0
    kind: unavailable
  - expect: {incidents: [{kind: unavailable}]}
  - resolve: search
    refused: {message: retries}
  - updateJob: search
    retries: 1
  - resolve: search
  - report: search
    message: it smells
    by: dana
  - intervene: search
    action: continue
  - intervene:
    action: suspend
  - expect: suspended
  - intervene:
    action: resume
  - modify:
    activate: read
    terminate: tools
  - deploy: [steps.bpmn, ../../../fixtures/examples/loan-approval/loan-review.form]
  - migrate:
    version: 2
    mapping: {read: read}
  - cancel
  - expect: {state: terminated, history: [reported by dana, migration]}
---
scenario: Events and the clock
steps:
  - evaluate: {degrees: 20}
  - expect: {instances: {alarm: 0}}
  - evaluate: {degrees: 31}
    process: alarm
  - jump: 2029-12-31T09:00:00Z
  - expect: {time: -P1D, waiting: [{element: cooled, name: cool}]}
  - signal: cool
  - expect: completed
---
scenario: Values keep their digits and their type
steps:
  - start:
    variables: &values {big: 12345678901234567890.123456789, code: 007, quoted: "1", yes: no, none: null, day: 2030-01-01}
  - expect: {variables: *values}
  - expect:
      history:
        - big = 12345678901234567890.123456789
        - code = "007"
        - quoted = "1"
        - yes = "no"
        - none = null
        - day = "2030-01-01"
