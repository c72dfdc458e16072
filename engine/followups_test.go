package engine

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"
)

func TestAFollowUpForADamagedInstanceDoesNotBlockDueWork(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	e, err := Open(ctx, Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	err = e.submit(ctx, &request{run: func(b *transaction) error {
		const root = 7_000_000
		_ = b.store.SetAside(root, errors.New("damaged for the test"))
		return b.storeFollowUp(&followUp{Kind: takeBufferedMessage, Subscription: root + 1})
	}})
	if err := errors.Join(err, e.Settle(ctx)); err != nil {
		t.Fatal(err)
	}
}
