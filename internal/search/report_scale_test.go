package search

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/figures"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

var scaleEnd = time.Date(2030, 1, 31, 15, 40, 0, 0, time.UTC)

// addFigures counts instances that are spread over 30 days, with times that vary a hundredfold.
// It writes no rows for them, since a report reads none.
func addFigures(b *testing.B, db *sqldb.DB, definition int64, instances int) {
	const span, perFlush = 30 * figures.Day, 50
	random, w := rand.New(rand.NewPCG(1, 2)), NewWriter()
	took := func() int64 { return int64(200 * math.Exp(random.NormFloat64())) }
	write(b, db, func(c *sqldb.Conn) {
		for i := 1; i <= instances; i++ {
			at := scaleEnd.UnixMilli() - span + span*int64(i-1)/int64(instances)
			sheet := w.figures.Book.Sheet(figures.Page{Owner: definition, Span: figures.Minute, Start: figures.Floor(at, figures.Minute)})
			sheet.Of("")[figures.Started].Count++
			sheet.Of("end")[figures.Completed].Time(6 * took())
			for _, id := range []string{"reserve", "charge", "ship"} {
				values, waited, worked := sheet.Of(id), took(), took()
				values[figures.Waited].Time(waited)
				values[figures.Worked].Time(worked)
				values[figures.Passed].Time(waited + worked)
			}
			if i%perFlush == 0 {
				must(b, w.Flush(c))
			}
		}
		must(b, fileFigures(c)) // how much is unfiled depends on the moment, and not on the size
	})
}

// BenchmarkScaleOfReports reports how many times longer a report takes on 1,000,000 instances
// than on 10,000 in the same 30 days, and how long that is. Run it with -benchtime 1x.
func BenchmarkScaleOfReports(b *testing.B) {
	reads := func(version int) map[string]func(Tables) error {
		all := map[string]func(Tables) error{}
		const day = 24 * time.Hour
		for name, from := range map[string]time.Time{ // as in the console
			"1h": scaleEnd.Add(-time.Hour), "24h": scaleEnd.Add(-day).Truncate(time.Hour), "7d": scaleEnd.Add(-7 * day).Truncate(day), "30d": scaleEnd.Add(-30 * day).Truncate(day),
		} {
			all[name] = func(t Tables) error {
				_, err := t.Report(api.ReportQuery{ProcessID: "order", Version: version, From: from}, scaleEnd)
				return err
			}
		}
		return all
	}
	onEachDatabase(b, func(database string, db *sqldb.DB) {
		addFigures(b, db, 1, 10_000)
		small := fastest(b, db, reads(1))
		addFigures(b, db, 2, 1_000_000)
		for name, large := range fastest(b, db, reads(2)) {
			b.ReportMetric(float64(large)/float64(small[name]), database+"-"+name+"-ratio")
			b.ReportMetric(large.Seconds()*1000, database+"-"+name+"-ms")
		}
	})
}
