package engine

import (
	"context"
	"errors"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/persistence"
)

// This file works on stores from outside, with no engine running in this
// process. None of it creates a store where there was none to read.

// Backup copies a data folder, which may be in use, to a new data folder. The
// copy holds every command that was acknowledged before the call.
func Backup(ctx context.Context, folder, target string) error {
	return persistence.Backup(ctx, folder, target)
}

// Copy copies a data folder that is not in use into a PostgreSQL database that
// Belay has never used, all or nothing, and returns the number of rows.
func Copy(ctx context.Context, folder, database string) (rows int64, err error) {
	return persistence.Copy(ctx, folder, database)
}

// Verify checks that all in the store of a Config agrees with its history. The
// store may be in use. An error means that it could not be checked.
func Verify(ctx context.Context, config Config) (api.Verdict, error) {
	if config.Folder != "" && config.Database != "" {
		return api.Verdict{}, errTwoStores
	}
	return persistence.Verify(ctx, persistence.Config{Folder: config.Folder, Database: config.Database}, execution.CheckFollowUp)
}

var errTwoStores = errors.New("give a data folder or a database, not both")
