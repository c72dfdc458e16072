package persistence

import (
	"database/sql"
	"errors"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// addWebhooks stores the webhooks of new definitions.
func (tx *Tx) addWebhooks(added Deployed) error {
	rows := sqldb.Insert("belay_webhook", text("path"), integer("definition"), text("element"), text("message"))
	for _, d := range added.Definitions {
		if process := added.Processes[d.Key]; process != nil {
			for _, n := range process.Webhooks() {
				rows.Add(n.Webhook.Path, int64(d.Key), n.ID, n.Webhook.Message)
			}
		}
	}
	return rows.Flush(tx.conn)
}

const (
	withPath = ` FROM belay_webhook w JOIN belay_definition d ON d.key = w.definition WHERE w.path = ? AND d.deleted = 0`
	isLatest = `NOT EXISTS (SELECT 1 FROM belay_definition WHERE kind = d.kind AND id = d.id AND version > d.version AND deleted = 0)`
)

// WebhookOwners shows visit each process whose latest version has one of some paths.
func (r Reader) WebhookOwners(paths []string, visit func(path, process string)) error {
	args := make([]any, len(paths))
	for i, path := range paths {
		args[i] = path
	}
	return r.conn.QueryEach(`SELECT w.path, d.id`+withPath+` AND `+isLatest+` ORDER BY d.id`, args, func(scan sqldb.Scan) error {
		var path, process string
		err := scan(&path, &process)
		visit(path, process)
		return err
	})
}

// Webhooks lists those with a path, newest first: all of the latest versions, and those of
// older ones that publish a message. Rows of deleted definitions stay, as those do.
func (r Reader) Webhooks(path string) (found []api.Webhook, err error) {
	err = r.conn.Query(`SELECT w.definition, d.id, w.element, w.message, `+isLatest+withPath+` ORDER BY d.version DESC, d.id, w.element`, sqldb.Args(path), func(scan sqldb.Scan) error {
		var w api.Webhook
		err := scan(&w.Definition, &w.ProcessID, &w.ElementID, &w.Message, &w.IsLatest)
		if w.IsLatest || w.Message != "" {
			found = append(found, w)
		}
		return err
	})
	return found, err
}

// findWebhooks fills the table from the processes that format 1 holds.
func (m migration) findWebhooks() error {
	for after := api.Key(0); ; {
		var id, name string
		var content []byte
		err := m.tx.QueryRowContext(m.ctx, `SELECT d.key, d.id, d.file_name, f.content FROM belay_definition d JOIN belay_file f ON f.key = d.file
			WHERE d.key > $1 AND d.kind = $2 AND d.deleted = 0 ORDER BY d.key LIMIT 1`, after, api.ProcessKind).Scan(&after, &id, &name, &content)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		file, _ := bpmn.Read(name, content)
		for i := 0; file != nil && i < len(file.Processes); i++ {
			for _, n := range file.Processes[i].Webhooks() {
				if err == nil && n.Process.ID == id {
					_, err = m.tx.ExecContext(m.ctx, `INSERT INTO belay_webhook VALUES ($1, $2, $3, $4)`, n.Webhook.Path, after, n.ID, n.Webhook.Message)
				}
			}
		}
		if err != nil {
			return err
		}
	}
}
