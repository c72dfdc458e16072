package state

import "testing"

const testRoot = BlockSize

func newRoot() *Element { return &Element{Key: testRoot, Phase: Waiting, Process: &Process{}} }

func TestReplayRefusesRecordsThatDoNotFit(t *testing.T) {
	onRoot := owned{ElementKey: testRoot}
	endedRoot := newRoot()
	endedRoot.Phase = Completed
	type record struct {
		intent Intent
		entity Entity
	}
	for name, records := range map[string][]record{
		"an unknown intent":            {{200, &Token{}}},
		"an element inside itself":     {{ElementUpdated, &Element{Key: 1001, ScopeKey: 1001}}},
		"an element without its scope": {{ElementUpdated, &Element{Key: 1002, ScopeKey: 1001}}},
		"a second root":                {{ElementCompleted, endedRoot}, {ElementUpdated, newRoot()}},
		"an end before a child's":      {{ElementUpdated, &Element{Key: 1001, ScopeKey: testRoot}}, {ElementCompleted, endedRoot}},
		"two jobs of one element":      {{JobCreated, &Job{Key: 1001, owned: onRoot}}, {JobCreated, &Job{Key: 1002, owned: onRoot}}},
		"one key for two types":        {{JobCreated, &Job{Key: testRoot, owned: onRoot}}},
		"a key that was never issued":  {{JobCreated, &Job{Key: 1900, owned: onRoot}}},
		"a circle of completions":      {{CompletionChanged, &Completion{Key: 1003, Holder: 1002, Of: 1002}}},
		"an item without its list":     {{ItemSet, &Item{owned: onRoot, Name: "list", JSON: []byte("1")}}},
		"a token that changes its flow": {
			{TokenArrived, &Token{Key: 1001, owned: onRoot, FlowID: "a"}}, {TokenConsumed, &Token{Key: 1001, owned: onRoot, FlowID: "b"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := codec{root: testRoot}
			c.write(keysUsed, 10)
			c.entity(ElementActivated, newRoot())
			for i, r := range records {
				if err := New(testRoot).Replay(c.buf, nil); err != nil {
					t.Fatalf("before record %d: %v", i, err)
				}
				c.entity(r.intent, r.entity)
			}
			if New(testRoot).Replay(c.buf, nil) == nil {
				t.Error("the records were accepted")
			}
		})
	}
}
