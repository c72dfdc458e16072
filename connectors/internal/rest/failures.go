package rest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/belay-bpmn/belay/connectors/internal/egress"
	"github.com/belay-bpmn/belay/connectors/internal/outcome"
)

// inputError is an error during a call that no retry can mend.
type inputError struct{ error }

// withoutURL drops the URL that net/http puts in its errors, since its query may hold a key.
func withoutURL(err error) error {
	if outer, hasURL := err.(*url.Error); hasURL { //nolint:errorlint // only the outermost, so that no other words are lost
		return outer.Err
	}
	return err
}

// classify gives an error of the network the code that it has on Camunda.
func classify(ctx context.Context, host string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	err = withoutURL(err)
	if refusal, isRefused := errors.AsType[*egress.Refusal](err); isRefused {
		return fmt.Errorf("the call to %s was refused: %w", host, refusal)
	}
	if is[*outcome.Failure](err) || is[inputError](err) {
		return err
	}
	failure := &outcome.Failure{Code: "408", Message: fmt.Sprintf("the call to %s failed: %v", host, err), IsTimeout: is[timeout](err)}
	operation, _ := errors.AsType[*net.OpError](err)
	if is[*tls.CertificateVerificationError](err) || is[tls.RecordHeaderError](err) || errors.Is(err, http.ErrSchemeMismatch) || operation != nil && operation.Op == "remote error" {
		failure.Code = "SSL_HANDSHAKE_FAILED"
	}
	return failure
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
