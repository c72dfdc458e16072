package sqldb

import (
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"
)

// OpenReadOnly opens a SQLite file that exists, also while another process writes to it.
func OpenReadOnly(path string) (*DB, error) {
	handle, err := openFile(path, url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(10000)"}})
	if err != nil {
		return nil, err
	}
	return newDB(handle, 1), nil
}

func openFile(path string, options url.Values) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	return sql.Open("sqlite", address.String())
}

// ForPostgres is a value from SQLite as Belay would have written it to PostgreSQL.
func ForPostgres(value any) any {
	switch value := value.(type) {
	case string:
		return storableText(value)
	case []byte:
		if value == nil {
			return []byte{} // an empty blob, which must not become NULL
		}
	}
	return value
}
