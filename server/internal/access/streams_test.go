package access

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStreamEndsWithItsToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var gate Gate
		gate.Trust(parse(t, "worker:robot:the-right-secret"))
		token, _ := gate.Exchange(t.Context(), "192.0.2.1:1", "robot", "the-right-secret")
		began := time.Now()
		ctx, stop := gate.WhileAdmitted(t.Context(), "Bearer "+token, Working)
		defer stop()
		select {
		case <-ctx.Done():
		case <-time.After(2 * TokenLife):
		}
		if lasted := time.Since(began); lasted < TokenLife || lasted > TokenLife+recheckEvery || KindOf(context.Cause(ctx)) != Unknown {
			t.Errorf("the stream lasted %v, and ended with %v", lasted, context.Cause(ctx))
		}
	})
}
