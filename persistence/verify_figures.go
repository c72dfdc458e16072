package persistence

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/internal/figures"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
)

// newCounter counts what history says, over all time, and expects the row of each trouble.
func (v *verifier) newCounter() *figures.Counter {
	const allTime = 1 << 60
	return figures.NewCounter(allTime, func(t figures.Trouble) {
		v.count(describeOutline(search.Outline{Table: "belay_trouble", Key: state.Key(t.At), Instance: t.Instance, Value: search.TroubleKind(t)}), 1)
	})
}

const jobErrors = "errors of jobs"

// figureSums holds a count and its milliseconds by the words for what was counted.
type figureSums map[string][2]int64

func (s figureSums) adder(owner int64) figures.Visitor {
	return func(name []byte, m figures.Measure, v *figures.Value) {
		// The names of jobs may have been dropped, and the records of format 1 have no outcomes.
		var what string
		switch {
		case owner == figures.Jobs:
			what = fmt.Sprintf("%s of jobs", m)
		case owner == figures.JobErrors:
			what = jobErrors
		case m <= figures.Terminated:
			what = fmt.Sprintf("%s of definition %d", m, owner)
		default:
			what = fmt.Sprintf("%s of %q in definition %d", m, name, owner)
		}
		s[what] = [2]int64{s[what][0] + v.Count, s[what][1] + v.Millis()}
	}
}

// checkFigures compares the sums of all days, and of all hours, with history.
// Figures outlast their instances, so after a deletion they may be higher.
func (v *verifier) checkFigures() error {
	tables, expected := search.On(v.conn), figureSums{}
	for page, sheet := range v.figures.Book {
		sheet.Each(expected.adder(page.Owner))
	}
	hasDeleted, err := tables.HasDeleted()
	for _, span := range []int64{figures.Day, figures.Hour} {
		if err != nil || len(v.Findings) > 0 {
			break
		}
		stored := figureSums{}
		err = tables.EachSheet(span, func(page figures.Page, sheet []byte) error { return figures.ReadSheet(sheet, stored.adder(page.Owner)) })
		if err == nil {
			v.compareFigures(expected, stored, hasDeleted)
		}
	}
	if errors.Is(err, figures.ErrDamaged) {
		v.find("damaged: figures for reports")
		return nil
	}
	return err
}

func (v *verifier) compareFigures(expected, stored figureSums, hasDeleted bool) {
	all := maps.Clone(expected)
	if maps.Copy(all, stored); hasDeleted {
		delete(all, jobErrors) // retention drops them by their own age
	}
	for _, what := range slices.Sorted(maps.Keys(all)) {
		want, got := expected[what], stored[what]
		if got[0] < want[0] || got[1] < want[1] || got != want && !hasDeleted {
			v.find("damaged: figures for reports: %d %s in %d ms, but history has %d in %d ms", got[0], what, got[1], want[0], want[1])
		}
	}
}
