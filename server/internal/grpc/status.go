package grpc

import (
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/engine"
)

var statusCodes = map[engine.Code]codes.Code{
	engine.InvalidArgument:   codes.InvalidArgument,
	engine.NotFound:          codes.NotFound,
	engine.AlreadyExists:     codes.AlreadyExists,
	engine.InvalidState:      codes.FailedPrecondition,
	engine.ResourceExhausted: codes.ResourceExhausted,
	engine.Unavailable:       codes.Unavailable,
	// The command may have been applied, and Camunda's clients send it again on DEADLINE_EXCEEDED.
	engine.DeadlineExceeded: codes.Aborted,
}

func statusOf(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	code, ok := statusCodes[engine.CodeOf(err)]
	if !ok {
		code = codes.Internal
	}
	return status.Error(code, shorten(err.Error()))
}

// maxMessageBytes keeps a status, which travels escaped in a header, within the 8 KiB that clients accept.
const maxMessageBytes = 2500

func shorten(message string) string {
	if len(message) <= maxMessageBytes {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessageBytes], "") + " ... (cut short)"
}
