package persistence

import (
	"fmt"
	"regexp"
)

// Format 1 had plain names, such as job and event, which the database's owner
// may want. A new store runs its files with the prefix put in, so that it never
// takes those names. A store of format 1 has its tables renamed.

var (
	firstNames   = regexp.MustCompile(`\b(TABLE|INDEX|SEQUENCE|ON|INTO) (\w+)`)
	firstTables  = regexp.MustCompile(`CREATE TABLE (\w+)`)
	firstIndexes = regexp.MustCompile(`CREATE (?:UNIQUE )?INDEX (\w+) [^;]*;`)
)

func withPrefixes(statements string) string {
	return firstNames.ReplaceAllString(statements, "$1 belay_$2")
}

// renameInPostgres also renames a table's indexes and the sequence of its key.
const renameInPostgres = `DO $$ DECLARE part record; BEGIN
	FOR part IN SELECT oid::regclass AS old, 'belay_' || relname AS new FROM pg_class WHERE relname !~ '^belay_' AND (
		oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = '%[1]s'::regclass) OR
		relkind = 'S' AND oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refobjid = '%[1]s'::regclass))
	LOOP
		EXECUTE format('ALTER TABLE %%s RENAME TO %%I', part.old, part.new);
	END LOOP;
END $$; `

// prefixNames renames all that format 1 has created, but for its table
// storage_format. A Belay of that format reads there that it must stop; without
// the table, it would begin an empty store beside this one.
func (m migration) prefixNames() error {
	tables, indexes := `INSERT INTO storage_format (version_id, is_applied) VALUES (2, true); `, ""
	if m.db.Postgres {
		tables += `ALTER SEQUENCE block_run RENAME TO belay_block_run; `
	}
	err := eachMigration(1, func(statements string) error {
		for _, table := range firstTables.FindAllStringSubmatch(statements, -1) {
			if m.db.Postgres {
				tables += fmt.Sprintf(renameInPostgres, table[1])
			}
			tables += fmt.Sprintf(`ALTER TABLE %s RENAME TO belay_%[1]s; `, table[1])
		}
		for _, index := range firstIndexes.FindAllStringSubmatch(statements, -1) {
			if !m.db.Postgres { // SQLite cannot rename an index
				indexes += `DROP INDEX IF EXISTS ` + index[1] + `; ` + withPrefixes(index[0])
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return m.exec(tables + indexes)
}
