package engine_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// stagingRig writes the nodes of each deployment five at a time.
type stagingRig struct {
	*et.Rig
	// midway is called once, when the deployment named "large" has written its first nodes,
	// and lastly before each of its requests once it has written its file.
	midway, lastly func()
	minutes        atomic.Int64
}

func newStagingRig(r *et.Rig) *stagingRig {
	s, requests := &stagingRig{Rig: r}, 0
	withSeams(r, seam.Set{
		Sizes: seam.Sizes{NodesPerStep: 5},
		Clock: func() time.Time { return time.Now().Add(time.Duration(s.minutes.Load()) * time.Minute) },
		Pause: func(ctx context.Context, at seam.Point) {
			if at == seam.BeforeQueue && seam.NameOf(ctx) == "large" {
				if requests++; requests == 3 {
					s.midway()
				} else if s.lastly != nil && s.rows("belay_file") > 0 {
					s.lastly()
				}
			}
		},
	})
	return s
}

func (s *stagingRig) deployLarge(ctx context.Context) (engine.Deployment, error) {
	var steps []et.Step
	for i := range 10 {
		steps = append(steps, et.Task(fmt.Sprint("step", i)))
	}
	return s.Deploy(seam.Named(ctx, "large"), et.Process("p", steps...))
}

// passHours also makes the loop look for what has expired.
func (s *stagingRig) passHours(hours time.Duration) {
	s.Check(s.PinClock(s.Context(), time.Now().Add(hours*time.Hour)))
	s.minutes.Add(2)
	s.Check(s.Ping(s.Context()))
	s.Check(s.Settle(s.Context()))
}

func (s *stagingRig) rows(table string) (count int) {
	db := databaseOf(s.Rig)
	s.Check(db.QueryRow("SELECT count(*) FROM " + table).Scan(&count))
	s.Check(db.Close())
	return count
}

func TestALargeDeploymentLetsOthersPassAndShowsOnlyWhenWhole(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		s := newStagingRig(r)
		s.midway = func() {
			et.Equal(t, "nodes so far", s.rows("belay_node"), 5)
			_, err := r.Start(t.Context(), engine.NewInstance{ProcessID: "p"})
			et.Equal(t, "code of a start", engine.CodeOf(err), engine.NotFound)
			et.Equal(t, "a deployment that overtakes", versionsOf(r.MustDeploy(et.Process("p"))), "p1")
		}
		et.Equal(t, "the large one", versionsOf(et.Must(s.deployLarge(t.Context()))(t)), "p2")
		nodes := s.rows("belay_node")
		et.Equal(t, "the same again", versionsOf(et.Must(s.deployLarge(t.Context()))(t)), "p2")
		s.passHours(2)
		et.Equal(t, "nodes that stay", s.rows("belay_node"), nodes)
		r.MustStart("p", nil)
		jobs := et.Must(r.SearchJobs(t.Context(), engine.Query{}))(t).Items
		et.Equal(t, "element of the first job", jobs[0].ElementID, "step0")
	})
}

func TestAnAbandonedDeploymentLeavesNothing(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		s := newStagingRig(r)
		ctx, cancel := context.WithCancel(t.Context())
		s.midway, s.lastly = func() {}, cancel
		if _, err := s.deployLarge(ctx); err == nil {
			t.Fatal("it was deployed")
		}
		s.passHours(0)
		et.Equal(t, "whether its rows are still there", s.rows("belay_node") > 0 && s.rows("belay_file") > 0, true)
		s.passHours(2)
		et.Equal(t, "rows left", s.rows("belay_node")+s.rows("belay_file")+s.rows("belay_staged")+s.rows("belay_definition"), 0)
	})
}

func TestADeploymentWhoseNodesHaveExpiredIsRefused(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		s := newStagingRig(r)
		s.midway = func() { s.passHours(2) }
		_, err := s.deployLarge(t.Context())
		et.Equal(t, "code", engine.CodeOf(err), engine.Unavailable)
		et.Equal(t, "the second try", versionsOf(et.Must(s.deployLarge(t.Context()))(t)), "p1")
	})
}
