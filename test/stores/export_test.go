package stores

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func tryExport(r *et.Rig, q api.ExportQuery) (lines []*api.ExportedInstance, cursor string, err error) {
	cursor, err = r.Export(r.Context(), q, func(line *api.ExportedInstance) error {
		lines = append(lines, line)
		return nil
	})
	return lines, cursor, err
}

// wantExport returns the cursor. A key that is negative stands for an instance that has been deleted.
func wantExport(r *et.Rig, q api.ExportQuery, want ...engine.Key) string {
	r.T.Helper()
	lines, cursor, err := tryExport(r, q)
	r.Check(err)
	var got []engine.Key
	for _, line := range lines {
		if got = append(got, line.Key); line.State == api.ExportedDeleted {
			got[len(got)-1] *= -1
		}
	}
	et.Equal(r.T, "exported", fmt.Sprint(got), fmt.Sprint(want))
	return cursor
}

func wantRefusal(r *et.Rig, q api.ExportQuery, code engine.Code, text string) {
	r.T.Helper()
	lines, cursor, err := tryExport(r, q)
	if engine.CodeOf(err) != code || !strings.Contains(err.Error(), text) || len(lines) > 0 || cursor != q.After {
		r.T.Fatalf("got %d lines, the cursor %q and %v, but want %s about %q", len(lines), cursor, err, code, text)
	}
}

func after(cursor string) api.ExportQuery { return api.ExportQuery{After: cursor} }

func finish(r *et.Rig) engine.Key {
	r.MustDeploy(et.Process("quick"))
	return r.MustStart("quick", nil)
}

func TestAnExportHasStepsOutcomeAndVariables(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("part", et.Task("pack")), et.Process("order",
			et.Step{ID: "approve", XML: `<userTask id="approve" name="Approve"><extensionElements><zeebe:userTask/></extensionElements></userTask>`},
			et.Step{ID: "call", XML: `<callActivity id="call"><extensionElements><zeebe:calledElement processId="part"/></extensionElements></callActivity>`}))
		long := strings.Repeat("x", 20_000)
		key := r.MustStart("order", r.Variables(`{"price":1.10,"long":%q}`, long))
		r.MustStart("part", nil)
		r.Take("pack")
		task := et.Must(r.SearchUserTasks(r.Context(), engine.Query{}))(t).Items[0]
		r.Check(r.Do(engine.WithActor(r.Context(), "ada"), engine.CompleteTask{Task: task.Key}))
		r.Check(r.Do(r.Context(), engine.CompleteJob{Job: r.Take("pack").Key, Variables: r.Variables(`{"packed":true}`)}))

		lines, _, err := tryExport(r, api.ExportQuery{})
		r.Check(err)
		et.Equal(t, "lines", len(lines), 1)
		in := lines[0]
		et.Equal(t, "instance", fmt.Sprintln(in.Key, in.ProcessID, in.State, in.Outcome), fmt.Sprintln(key, "order COMPLETED end"))
		et.Equal(t, "variables", string(in.Variables.JSON()), fmt.Sprintf(`{"price":1.10,"long":%q,"packed":true}`, long))
		var steps []string
		for _, s := range in.Steps {
			steps = append(steps, strings.Join(strings.Fields(fmt.Sprintln(s.ProcessID, s.ElementID, s.Name, s.Type, s.Actor, s.Worker, string(s.Variables.Get("packed")))), " "))
		}
		et.Equal(t, "steps", strings.Join(steps, ", "), "start START_EVENT, approve Approve USER_TASK ada, call CALL_ACTIVITY, part part PROCESS true, "+
			"part start START_EVENT, part pack SERVICE_TASK test, part end END_EVENT, end END_EVENT")
	})
}

func TestACursorHoldsWhateverTheKeysAndClocks(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("slow", et.Task("work")))
		cursor := wantExport(r, api.ExportQuery{})
		slow, first, second := r.MustStart("slow", nil), finish(r), finish(r)
		cursor = wantExport(r, api.ExportQuery{After: cursor, Limit: 1}, first)
		r.Check(r.PinClock(r.Context(), time.Now().Add(-time.Hour)))
		r.Check(r.Do(r.Context(), engine.Cancel{Instance: slow}))
		r.Reopen()
		wantExport(r, after(cursor), second, slow)
		cursor = wantExport(r, after(cursor), second, slow)
		et.Equal(t, "cursor with nothing new", wantExport(r, after(cursor)), cursor)

		deleted, kept := finish(r), finish(r)
		r.Check(r.DeleteInstance(r.Context(), deleted))
		wantExport(r, after(cursor), -deleted, kept)
		ofSlow := wantExport(r, api.ExportQuery{ProcessID: "slow"}, slow)
		wantRefusal(r, after(ofSlow), engine.InvalidArgument, "another choice of process")
		for _, bad := range []string{"c", "nonsense", cursor[:len(cursor)-2], cursor[:7] + "_" + cursor[8:]} {
			wantRefusal(r, after(bad), engine.InvalidArgument, "not a cursor")
		}
		et.Equal(t, "findings", fmt.Sprint(et.Must(engine.Verify(r.Context(), r.Config))(t).Findings), "[]")
	})
}

func TestACommitThatBecomesVisibleLateIsNeitherMissedNorWaitedFor(t *testing.T) {
	t.Parallel()
	r := et.Open(t, engine.Config{Database: pgtest.Database(t)})
	first := finish(r)
	var hasEnding atomic.Bool
	held, release := make(chan struct{}), make(chan struct{})
	slow := et.Must(engine.Open(seam.With(t.Context(), seam.Set{Statement: func(s seam.Statement) error {
		if strings.Contains(s.SQL, "INSERT INTO belay_ending ") {
			hasEnding.Store(true)
		} else if s.SQL == "COMMIT" && hasEnding.Swap(false) {
			close(held)
			<-release
		}
		return nil
	}}), r.Config))(t)
	defer slow.Close()
	var late engine.Instance
	var starting sync.WaitGroup
	starting.Go(func() { late, _ = slow.Start(t.Context(), engine.NewInstance{ProcessID: "quick"}) })
	<-held
	cursor := func() string {
		defer close(release)
		return wantExport(r, api.ExportQuery{}, first, r.MustStart("quick", nil))
	}()
	starting.Wait()
	wantExport(r, after(cursor), late.Key)
}

func TestNodesThatWorkAndExportAtOnceGiveEachInstanceOnce(t *testing.T) {
	t.Parallel()
	config := engine.Config{Database: pgtest.Database(t)}
	nodes := []*et.Rig{et.Open(t, config), et.Open(t, config), et.Open(t, config)}
	finish(nodes[0])
	const starters, each = 12, 100
	var work sync.WaitGroup
	for i := range starters {
		work.Go(func() {
			for range each {
				nodes[i%3].MustStart("quick", nil)
			}
		})
	}
	var orders [2][]engine.Key
	for reader := range orders {
		work.Go(func() {
			for turn, cursor, began := reader, "", time.Now(); len(orders[reader]) <= starters*each && time.Since(began) < time.Minute; turn++ {
				lines, next, err := tryExport(nodes[turn%3], api.ExportQuery{After: cursor, Limit: 70})
				if cursor = next; err != nil {
					t.Error(err)
					return
				}
				for _, line := range lines {
					orders[reader] = append(orders[reader], line.Key)
				}
			}
		})
	}
	work.Wait()
	et.Equal(t, "different instances", len(slices.Compact(slices.Sorted(slices.Values(orders[0])))), starters*each+1)
	wantExport(nodes[0], api.ExportQuery{}, orders[0]...)
	wantExport(nodes[1], api.ExportQuery{}, orders[1]...)
}

func TestACursorOutlivesACopyButNotARestoreToBeforeIt(t *testing.T) {
	t.Parallel()
	r, backup := et.Open(t, engine.Config{Folder: t.TempDir()}), filepath.Join(t.TempDir(), "backup")
	early := wantExport(r, api.ExportQuery{}, finish(r))
	second := finish(r)
	r.Check(engine.Backup(r.Context(), r.Config.Folder, backup))
	lost := finish(r)
	late := wantExport(r, after(early), second, lost)

	restored := et.Open(t, copyOf(t, backup))
	wantRefusal(restored, after(late), engine.InvalidState, "restored")
	// Now the cursor's number has been given to another instance.
	wantExport(restored, after(early), second, finish(restored), finish(restored))
	wantRefusal(restored, api.ExportQuery{After: late, SkipExpired: true}, engine.InvalidState, "restored")

	unexported, database := finish(r), pgtest.Database(t)
	r.Check(r.Close())
	et.Must(engine.Copy(t.Context(), r.Config.Folder, database))(t)
	moved, dump := et.Open(t, engine.Config{Database: database}), filepath.Join(t.TempDir(), "dump")
	pgtest.Run(t, "pg_dump", "--format=custom", "--file="+dump, database)
	latest := wantExport(moved, after(late), unexported, finish(moved))
	pgtest.Run(t, "pg_restore", "--clean", "--dbname="+database, dump)
	wantRefusal(moved, after(latest), engine.InvalidState, "restored")
	wantExport(moved, after(late), unexported)
}

func TestACursorIsRefusedOnlyIfRetentionHasTakenWhatFollowsIt(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.Config.Retain = 2 * time.Second
		r.Reopen()
		now := time.Now()
		r.Check(r.PinClock(r.Context(), now))
		expire := func(key engine.Key) {
			now = now.Add(time.Hour)
			r.Check(r.PinClock(r.Context(), now))
			eventually(t, func() error {
				if _, err := r.ProcessInstance(r.Context(), key); engine.CodeOf(err) != engine.NotFound {
					return errors.New("the instance is still there")
				}
				return nil
			})
		}
		ofEmptyStore, first := wantExport(r, api.ExportQuery{}), finish(r)
		cursor := wantExport(r, api.ExportQuery{}, first)
		expire(first)
		wantRefusal(r, after(ofEmptyStore), engine.InvalidState, "retention")
		second := finish(r)
		cursor = wantExport(r, after(cursor), second)

		// The first is missed in a page that stays, and the others in pages that go.
		for range 3 {
			expire(finish(r))
			wantRefusal(r, after(cursor), engine.InvalidState, "retention")
		}
		kept := finish(r)
		wantExport(r, api.ExportQuery{}, kept)
		cursor = wantExport(r, api.ExportQuery{After: cursor, SkipExpired: true}, kept)
		cursor = wantExport(r, after(cursor), finish(r))

		// One that ends at a time which had expired when the reader began is owed all the same.
		r.Check(r.PinClock(r.Context(), now.Add(-time.Minute)))
		expire(finish(r))
		wantRefusal(r, after(cursor), engine.InvalidState, "retention")
		et.Equal(t, "findings", fmt.Sprint(et.Must(engine.Verify(r.Context(), r.Config))(t).Findings), "[]")
	})
}

func TestALargeInstanceComesInPartsThatEachHaveACursor(t *testing.T) {
	t.Parallel()
	r := et.Open(t, engine.Config{Folder: t.TempDir()})
	r.MustDeploy(et.Process("large", et.Step{ID: "each", XML: `<task id="each"><multiInstanceLoopCharacteristics><extensionElements>` +
		`<zeebe:loopCharacteristics inputCollection="=for i in 1..11000 return i"/></extensionElements></multiInstanceLoopCharacteristics></task>`}))
	key := r.MustStart("large", r.Variables(`{"a":1}`))
	r.Result(key)
	steps, parts, cursor, enough := map[engine.Key]int{}, "", "", errors.New("enough")
	var cursors []string
	for err := enough; errors.Is(err, enough); cursors = append(cursors, cursor) {
		hasOne := false
		cursor, err = r.Export(r.Context(), after(cursor), func(line *api.ExportedInstance) error {
			if hasOne {
				return enough
			}
			for _, step := range line.Steps {
				steps[step.Key]++
			}
			hasOne, parts = true, parts+fmt.Sprintln(len(line.Steps), line.More, len(line.Variables))
			return nil
		})
	}
	et.Equal(t, "parts", parts, "5000 true 0\n5000 true 0\n1003 false 1\n")
	et.Equal(t, "different steps", len(steps), 11_003)
	wantExport(r, after(cursor))
	r.Check(r.DeleteInstance(r.Context(), key))
	wantExport(r, after(cursors[0]), -key)
}

func TestADamagedInstanceIsNamedAndStopsNoExport(t *testing.T) {
	t.Parallel()
	r := et.Open(t, engine.Config{Database: pgtest.Database(t)})
	damaged, sound := finish(r), finish(r)
	execute(t, r.Config.Database, fmt.Sprint(`UPDATE belay_history SET records = substr(records, 1, length(records) / 2) WHERE root = `, damaged))
	lines, _, err := tryExport(r, api.ExportQuery{})
	r.Check(err)
	et.Equal(t, "lines", fmt.Sprint(lines[0].Key, lines[0].Damage != "", lines[1].Key, lines[1].Damage != ""), fmt.Sprint(damaged, true, sound, false))
	execute(t, r.Config.Database, `DELETE FROM belay_ending_page`)
	findings := fmt.Sprint(et.Must(engine.Verify(r.Context(), r.Config))(t).Findings)
	et.Equal(t, "verify misses the order", strings.Contains(findings, fmt.Sprint("missing: place in exports of instance ", sound)), true)
}

func TestAFifthExportIsRefused(t *testing.T) {
	t.Parallel()
	r := et.Open(t, engine.Config{})
	key, depth := finish(r), 0
	var nest func(*api.ExportedInstance) error
	nest = func(*api.ExportedInstance) error {
		_, err := r.Export(r.Context(), api.ExportQuery{}, func(line *api.ExportedInstance) error { depth++; return nest(line) })
		return err
	}
	et.Equal(t, "code", engine.CodeOf(nest(nil)), engine.ResourceExhausted)
	et.Equal(t, "exports under way", depth, 4)
	wantExport(r, api.ExportQuery{}, key)
}

func TestLongWorkReportsItsProgress(t *testing.T) {
	t.Parallel()
	r := et.Open(t, engine.Config{Folder: t.TempDir()})
	finish(r)
	latest := map[string]api.Progress{}
	ctx := engine.WithProgress(context.Background(), func(p api.Progress) { latest[p.Stage] = p })
	et.Must(r.Export(ctx, api.ExportQuery{}, func(*api.ExportedInstance) error { return nil }))(t)
	r.Check(engine.Backup(ctx, r.Config.Folder, filepath.Join(t.TempDir(), "backup")))
	et.Must(engine.Verify(ctx, r.Config))(t)
	r.Check(r.Close())
	rows := et.Must(engine.Copy(ctx, r.Config.Folder, pgtest.Database(t)))(t)
	for stage, total := range map[string]int64{"Exporting": 1, "Replaying history": 1, "Copying": rows} {
		et.Equal(t, stage, latest[stage], api.Progress{Stage: stage, Done: total, Total: total})
	}
	et.Equal(t, "a backup knows its size", latest["Backing up"].Total > 0, true)
}
