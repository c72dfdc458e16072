-- From this format on, every name begins with belay_. The files of a format run
-- in the order of their names.

-- One row: the storage format that the store is in.
CREATE TABLE belay_format (
    id INTEGER PRIMARY KEY,
    format INTEGER NOT NULL
);
INSERT INTO belay_format VALUES (1, 2);
