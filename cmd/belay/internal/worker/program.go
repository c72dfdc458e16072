package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/tracecontext"
	"github.com/belay-bpmn/belay/internal/wire"
)

var (
	errStopped = errors.New("the worker was stopped before the program had finished")
	errOverdue = errors.New("the job's own time limit has passed")
)

// outcome is what a program answered, if it did not fail.
type outcome struct {
	variables engine.Variables
	// errorCode and message are set for a BPMN error.
	errorCode, message string
}

func (w *Worker) execute(ctx context.Context, j wire.ActivatedJob) (outcome, error) {
	limit, reason := w.Timeout, fmt.Errorf("the program did not finish within %v (--timeout)", w.Timeout)
	// A deadline in the past comes from a server whose clock is pinned.
	if left := time.Until(time.UnixMilli(j.Deadline)); left > 0 && left < limit {
		limit, reason = left, errOverdue
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, reason)
	defer cancel()
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	output, complaints := &boundedOutput{limit: w.MaxOutputBytes, overflow: kill}, new(tail)
	program := exec.CommandContext(ctx, w.Command[0], w.Command[1:]...)
	program.Stdin, program.Stdout, program.Stderr = bytes.NewReader(append(j.Variables, '\n')), output, complaints
	// What the program leaves running may hold its output open.
	program.Env, program.WaitDelay = w.environment(j), time.Second
	isolate(program)
	err := program.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	result := outcome{errorCode: w.Throws[program.ProcessState.ExitCode()], message: strings.TrimSpace(string(*complaints))}
	switch {
	case err != nil && ctx.Err() != nil:
		return result, context.Cause(ctx)
	case err != nil && result.errorCode == "":
		return result, errors.New(cmp.Or(result.message, fmt.Sprintf("%s: %v", w.Command[0], err)))
	}
	if result.variables, err = readResult(output.text); err != nil {
		return result, fmt.Errorf("%s, but printed %.100q: %w", tracecontext.Misprinted, output.text, err)
	}
	return result, nil
}

func readResult(output []byte) (engine.Variables, error) {
	text, err := engine.ReadText(output)
	if err != nil {
		return nil, err
	}
	return engine.ParseVariables(text)
}

// environment tells the program about its job, and keeps the server's credentials from it.
func (w *Worker) environment(j wire.ActivatedJob) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "BELAY_CREDENTIALS") })
	if parent := j.Headers[tracecontext.Parent]; parent != "" {
		inherited = append(inherited, "TRACEPARENT="+parent, "TRACESTATE="+j.Headers[tracecontext.State])
	}
	headers, _ := json.Marshal(j.Headers, json.Deterministic(true)) // they were read from JSON
	return append(inherited,
		"BELAY_JOB_KEY="+j.Key.String(), "BELAY_JOB_INSTANCE="+j.Instance.String(), "BELAY_JOB_ELEMENT="+j.ElementID,
		"BELAY_JOB_ELEMENT_KEY="+j.Element.String(), fmt.Sprint("BELAY_JOB_RETRIES=", j.Retries), "BELAY_JOB_HEADERS="+string(headers))
}

// boundedOutput keeps what is written, up to a limit.
type boundedOutput struct {
	text     []byte
	limit    int
	overflow func(error)
}

func (b *boundedOutput) Write(more []byte) (int, error) {
	if len(b.text)+len(more) > b.limit {
		err := fmt.Errorf("the program printed more than %d bytes (--max-output-bytes)", b.limit)
		b.overflow(err)
		return 0, err
	}
	b.text = append(b.text, more...)
	return len(more), nil
}

// tail keeps the end of what is written, which is where programs say why they failed.
type tail []byte

const tailBytes = 4000

func (t *tail) Write(more []byte) (int, error) {
	*t = append(*t, more...)
	*t = (*t)[max(len(*t)-tailBytes, 0):]
	return len(more), nil
}
