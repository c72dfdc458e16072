-- PostgreSQL only, and at most one row: the era that the store is in; see era.go.
CREATE TABLE belay_era (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    timeline TEXT NOT NULL,
    first_key INTEGER NOT NULL
);
