package engine_test

import (
	"context"
	"database/sql"

	"github.com/belay-bpmn/belay/engine"
)

// This file is the example of docs/transactions.md.

type payment struct {
	Order  int `json:"order"`
	Amount int `json:"amount"`
}

func book(ctx context.Context, tx *sql.Tx, p payment) (struct{}, error) {
	_, err := tx.ExecContext(ctx, `INSERT INTO ledger (order_id, amount) VALUES ($1, $2)`, p.Order, p.Amount)
	return struct{}{}, err
}

func serve(e *engine.Engine, db *sql.DB) (*engine.Handler, error) {
	return engine.HandleInTx(e, db, engine.HandlerConfig{Type: "book"}, book)
}
