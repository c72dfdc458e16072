package interpreter

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/belay-bpmn/belay/api"
)

// storedSamples holds the records, and then the snapshot, of an instance in mid-run.
func storedSamples(t testing.TB, seed uint64, c *catalog) [][]byte {
	d := newDriver(t, seed, c)
	d.start()
	for range 20 {
		d.do(d.randomCommand())
	}
	return [][]byte{d.journal, d.snapshot}
}

// useDamaged does with stored records what the engine does. Each step may
// return an error, but none may panic or hang.
func useDamaged(t *testing.T, records []byte, c *catalog) (loaded bool) {
	s, err := load(records, c)
	if err != nil {
		return false
	}
	snapshot := s.Snapshot()
	if again, err := load(snapshot, c); err != nil || !bytes.Equal(again.Snapshot(), snapshot) {
		t.Errorf("the records %x load, but their snapshot does not give the same state: %v", records, err)
	}
	if !s.Ended() {
		for e := range s.Root().Tree() {
			if e.Fetch(nil); e.Job != nil {
				JobHeaders(e.Job)
			}
		}
	}
	for _, command := range []Command{Tick{}, api.InterveneInstance{Instance: rootKey, Action: "compensate"}, Tick{}, api.Cancel{Instance: rootKey}} {
		_, err := newInterpreter(c, 200).Execute(s, command, startTime+1e9)
		if _, isFault := err.(*Fault); isFault { //nolint:errorlint // Execute does not wrap
			break
		}
		s.Snapshot()
	}
	return true
}

func FuzzReplay(f *testing.F) {
	var catalogs []*catalog
	for i := range uint64(16) {
		catalogs = append(catalogs, randomCatalog(f, i*runsPerDiagram))
		for _, sample := range storedSamples(f, i*runsPerDiagram, catalogs[i]) {
			f.Add(uint8(i), sample)
		}
	}
	f.Fuzz(func(t *testing.T, diagram uint8, records []byte) {
		useDamaged(t, records, catalogs[int(diagram)%len(catalogs)])
	})
}

func TestDamagedRecordsNeverPanic(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(1, 1)), 0
	for seed := range *seedCount / 50 {
		c := randomCatalog(t, seed*runsPerDiagram)
		for _, sample := range storedSamples(t, seed*runsPerDiagram, c) {
			for range 100 {
				damaged := bytes.Clone(sample)
				damaged[random.IntN(len(damaged))] += []byte{1, 2, 4, 254, 252, byte(random.Uint32())}[random.IntN(6)]
				if !useDamaged(t, damaged, c) {
					refused++
				}
			}
		}
	}
	if refused == 0 && *seedCount >= 50 {
		t.Error("no damage was noticed")
	}
}
