package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// showProgress keeps a line up to date for work that is given the context, if out is a terminal. wipe takes the line away.
func showProgress(ctx context.Context, out io.Writer) (_ context.Context, wipe func()) {
	if !isTerminal(out) {
		return ctx, func() {}
	}
	status, stage, shown := statusLine{out: out}, "", time.Time{}
	report := func(p api.Progress) {
		if p.Stage != stage || time.Since(shown) >= 100*time.Millisecond {
			stage, shown = p.Stage, time.Now()
			status.set(describeProgress(p))
		}
	}
	return engine.WithProgress(ctx, report), func() {
		if status.last != "" {
			status.set("")
			fmt.Fprint(out, "\r")
		}
	}
}

func describeProgress(p api.Progress) string {
	if p.Total == 0 {
		return p.Stage + "..."
	}
	const width = 30
	done := min(p.Done, p.Total)
	filled := int(width * done / p.Total)
	return fmt.Sprintf("%s [%s%s] %d%%", p.Stage, strings.Repeat("#", filled), strings.Repeat("-", width-filled), 100*done/p.Total)
}
