package main

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
)

func TestABatchIsCountedAndConfirmedBeforeItRuns(t *testing.T) {
	s := newSite(t, server.Config{})
	s.failPayments(2, "disk full")
	other := s.failPayments(1, "no line")[0]
	const retry = "batches run retry --process payment --process-version 1 --started-after 2020-01-01 --message 'disk full' --retries 7"
	s.succeeds(retry+" --dry-run", "would apply retry to 2 targets")
	s.fails(retry, "Go on?", "nothing was done")
	s.fails("batches run terminate --yes", "choose what")
	s.fails("batches run terminate --yes --process payment --instance ''", "--instance is empty")
	s.succeeds("batches run terminate --process none", "0 targets")
	s.succeeds("batches list", "No batches")

	if got, status := s.answering(strings.NewReader("Y\r\n"), retry); status != 0 || !strings.Contains(got, "is completed: 2 of 2 done") {
		t.Fatal(got)
	}
	var left []incidentRow
	if s.read("incidents list", &left); len(left) != 1 || left[0].Message != "no line" {
		t.Errorf("incidents left: %+v", left)
	}

	s.fails("batches run reallocate --yes --element charge-card --instance "+other.Instance.String(), "1 failed", "instance "+other.Instance.String()+": ")
	var batches []batchRow
	if s.read("batches list", &batches); len(batches) != 2 || batches[1].Completed != 2 {
		t.Fatalf("batches: %+v", batches)
	}
	s.succeeds("batches watch "+batches[1].Key.String(), "is completed")
	s.fails("batches cancel "+batches[1].Key.String(), "cannot be canceled")
}

// answerAfter is a person who takes their time to say yes.
type answerAfter func()

func (meanwhile answerAfter) Read(p []byte) (int, error) {
	meanwhile()
	return copy(p, "y\n"), nil
}

func TestABatchTakesOnlyWhatWasConfirmed(t *testing.T) {
	s := newSite(t, server.Config{})
	s.failPayments(1, "order 4712 refused")
	s.failPayments(1, "order 4713 refused")
	s.succeeds("incidents groups", "order * refused")
	var out transcript
	root := newRootCommand()
	root.SetArgs(shellWords("batches run terminate --cause 'order 1 refused' --reason outage"))
	root.SetIn(answerAfter(func() { s.failPayments(3, "order 4714 refused") }))
	root.SetOut(&out)
	root.SetErr(&out)
	if execute(t.Context(), root) != 0 || !strings.Contains(out.String(), "2 of 2 done") || !strings.Contains(out.String(), `"order * refused"; reason: outage`) {
		t.Fatal(out.String())
	}
	for flags, want := range map[string]int{"--ended-after 2020-01-01": 2, "--started-after 2020-01-01 --started-before 2999-01-01": 5, "--started-before 2020-01-01": 0, "--business-id none": 0} {
		var instances []instanceRow
		if s.read("instances list "+flags, &instances); len(instances) != want {
			t.Errorf("%s: got %d instances, want %d", flags, len(instances), want)
		}
	}
}

func TestABatchCanBeCanceled(t *testing.T) {
	s := newSite(t, server.Config{})
	s.succeeds("deploy " + paymentFile)
	// A small batch may end before it is suspended, so each try is larger.
	for size := 100; ; size *= 2 {
		for range size {
			_, err := s.engine.Start(t.Context(), engine.NewInstance{ProcessID: "payment"})
			s.check(err)
		}
		batch, err := s.engine.StartBatch(t.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "payment"}, Command: engine.Cancel{}})
		s.check(err)
		if s.engine.SuspendBatch(t.Context(), batch.Key) == nil {
			break
		}
	}
	var batches []batchRow
	s.read("batches list", &batches)
	s.fails("batches watch "+batches[0].Key.String(), "is suspended")
	s.succeeds("batches cancel "+batches[0].Key.String(), "is canceled")
	s.succeeds("batches list --limit 1", "canceled")
}

func TestTheProgressBarCountsAllThatIsDealtWith(t *testing.T) {
	got := batchRow{Total: 9, Completed: 1, Skipped: 1, Failed: 1}.progressBar()
	if want := "[##########--------------------] 1 of 9 done, 1 skipped, 1 failed"; got != want {
		t.Errorf("got %s", got)
	}
}
