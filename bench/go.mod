module github.com/belay-bpmn/belay/bench

go 1.26.0

require (
	github.com/belay-bpmn/belay v0.0.0
	github.com/pbinitiative/feel v0.1.5
)

require (
	github.com/cockroachdb/apd/v3 v3.2.3 // indirect
	github.com/dlclark/regexp2/v2 v2.13.3 // indirect
	github.com/expr-lang/expr v1.18.1 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/google/go-cmp v0.7.0 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/mitchellh/mapstructure v1.5.0 // indirect
)

replace github.com/belay-bpmn/belay => ../
