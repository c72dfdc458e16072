package figures

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/belay-bpmn/belay/internal/state"
)

func TestPercentilesOfAddedSheetsAreWithinAThirtySecond(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		sum, all := Sheet{}, []int64{}
		for range 1 + random.IntN(5) {
			part := Sheet{}
			for range 1 + random.IntN(100) {
				all = append(all, random.Int64N(1<<random.IntN(40)))
				part.Of("task")[Passed].Time(all[len(all)-1])
			}
			if err := ReadSheet(part.Append(nil), sum.Add); err != nil {
				t.Fatal(err)
			}
		}
		slices.Sort(all)
		for _, percent := range []int{50, 95, 100} {
			got, want := sum["task"][Passed].Percentile(float64(percent)), all[(len(all)*percent+99)/100-1]
			if max(got-want, want-got) > want/32 {
				t.Fatalf("percentile %d of %d durations is %d, want about %d", percent, len(all), got, want)
			}
		}
	}
}

func TestDamagedBytesAreAnErrorOrASheet(t *testing.T) {
	book := Book{}
	book.Sheet(Page{1, Minute, 0}).Of("task")[Passed].Time(70)
	stored := book.Append(nil)
	read := func(stored []byte) error {
		return ReadBook(stored, func(_ Page, sheet []byte) error {
			return ReadSheet(sheet, func(_ []byte, _ Measure, v *Value) { v.Percentile(50) })
		})
	}
	for at := 1; at < len(stored); at++ {
		if read(stored[:at]) == nil {
			t.Errorf("a book that is cut after %d bytes was read", at)
		}
		for b := range 256 {
			changed := slices.Clone(stored)
			changed[at] = byte(b)
			_ = read(changed) // it must end, and not panic
		}
	}
}

func TestASheetDropsNamesButNoCounts(t *testing.T) {
	c := NewCounter(Minute, nil)
	const jobs = 5 * maxJobNames
	for i := range jobs {
		job := &state.Job{Type: fmt.Sprint("type", i/2), Worker: fmt.Sprint("worker", i), Last: state.JobCompleted}
		c.Add([]state.Change{{Entity: job}})
	}
	sheet, sum := c.Book[Page{Jobs, Minute, 0}], int64(0)
	sheet.Each(func(_ []byte, _ Measure, v *Value) { sum += v.Count })
	if sum != jobs || len(sheet) != 2*maxJobNames+1 {
		t.Errorf("%d names count %d jobs", len(sheet), sum)
	}
}
