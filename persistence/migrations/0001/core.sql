-- Written in SQLite's dialect; sqldb.DB.Schema translates it. Times are Unix
-- milliseconds, and booleans 0 or 1.

-- Single numbers: the catalog's version, the pinned clock, SQLite's next block of keys.
CREATE TABLE setting (
    name TEXT PRIMARY KEY,
    value INTEGER
) WITHOUT ROWID;
INSERT INTO setting VALUES ('catalog', 0), ('clock', NULL), ('blocks', 0);
-- PostgreSQL: CREATE SEQUENCE block_run;

-- The records of each root instance. A row holds those of one or more commits,
-- up to its version.
CREATE TABLE history (
    root INTEGER NOT NULL,
    version INTEGER NOT NULL,
    records BLOB NOT NULL
);
CREATE UNIQUE INDEX history_by_root ON history (root, version);

-- SQLite only: commits whose records may not have reached history yet.
CREATE TABLE journal (
    id INTEGER PRIMARY KEY,
    entries BLOB NOT NULL
);

-- One row for each running root instance. due may be too early, never too late.
-- indexed is the version that the search tables show; behind says it is not the latest.
CREATE TABLE root (
    key INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    indexed INTEGER NOT NULL,
    behind INTEGER NOT NULL,
    snapshot INTEGER NOT NULL,
    due INTEGER
);
-- PostgreSQL: ALTER TABLE root SET (fillfactor = 50);
CREATE INDEX root_by_due ON root (due) WHERE due IS NOT NULL;
CREATE INDEX root_behind ON root (key) WHERE behind = 1;

-- The state of a running root instance at version root.snapshot.
CREATE TABLE snapshot (
    root INTEGER PRIMARY KEY,
    records BLOB NOT NULL
);

-- The blocks of keys that a root instance took after its first.
CREATE TABLE key_block (
    block INTEGER PRIMARY KEY,
    root INTEGER NOT NULL
);
CREATE INDEX key_block_by_root ON key_block (root);

-- The jobs on offer. worker is empty unless the job is reserved.
CREATE TABLE offer (
    type TEXT NOT NULL,
    worker TEXT NOT NULL,
    key INTEGER NOT NULL,
    PRIMARY KEY (type, worker, key)
) WITHOUT ROWID;

-- The open subscriptions to messages and signals, by Topic.
CREATE TABLE subscription (
    topic TEXT NOT NULL,
    process TEXT NOT NULL,
    key INTEGER NOT NULL,
    PRIMARY KEY (topic, process, key)
) WITHOUT ROWID;

-- Buffered messages. Within a topic, position is the order of publication.
CREATE TABLE message (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL,
    topic TEXT NOT NULL,
    name TEXT NOT NULL,
    id TEXT NOT NULL,
    expires INTEGER NOT NULL,
    variables BLOB NOT NULL
);
CREATE INDEX message_by_topic ON message (topic, position);
CREATE INDEX message_by_id ON message (topic, id) WHERE id <> '';
CREATE INDEX message_by_expiry ON message (expires);

-- The processes that a buffered message has reached.
CREATE TABLE message_use (
    position INTEGER NOT NULL,
    process TEXT NOT NULL,
    PRIMARY KEY (position, process)
) WITHOUT ROWID;

-- The correlation keys for which a message has started an instance that still
-- runs, and the buffered messages that wait for it to end.
CREATE TABLE start_lock (
    process TEXT NOT NULL,
    correlation_key TEXT NOT NULL,
    PRIMARY KEY (process, correlation_key)
) WITHOUT ROWID;
CREATE TABLE start_line (
    process TEXT NOT NULL,
    correlation_key TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (process, correlation_key, position)
) WITHOUT ROWID;

-- The instance that each idempotency key has created.
CREATE TABLE created (
    key TEXT PRIMARY KEY,
    root INTEGER NOT NULL,
    definition INTEGER NOT NULL,
    expires INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX created_by_expiry ON created (expires);

-- Work that a commit caused and later ones do, and the keys that it has yet to visit.
CREATE TABLE follow_up (
    key INTEGER PRIMARY KEY,
    turn INTEGER NOT NULL,
    work BLOB NOT NULL
);
CREATE INDEX follow_up_by_turn ON follow_up (turn, key);
CREATE TABLE follow_up_item (
    follow_up INTEGER NOT NULL,
    key INTEGER NOT NULL,
    PRIMARY KEY (follow_up, key)
) WITHOUT ROWID;

-- Deployed files, as they came.
CREATE TABLE file (
    key INTEGER PRIMARY KEY,
    content BLOB NOT NULL
);

-- Each version of each process, decision, decision requirements graph, form and resource.
CREATE TABLE definition (
    key INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    version INTEGER NOT NULL,
    version_tag TEXT NOT NULL,
    name TEXT NOT NULL,
    file INTEGER NOT NULL,
    file_name TEXT NOT NULL,
    checksum TEXT NOT NULL,
    deployment INTEGER NOT NULL,
    deployed INTEGER NOT NULL,
    deleted INTEGER NOT NULL
);
CREATE UNIQUE INDEX definition_by_id ON definition (kind, id, version);
CREATE INDEX definition_by_deployment ON definition (deployment);

-- The message, signal, conditional and timer start events of each process's latest version.
CREATE TABLE start_event (
    process TEXT NOT NULL,
    element TEXT NOT NULL,
    definition INTEGER NOT NULL,
    type TEXT NOT NULL,
    name TEXT NOT NULL,
    due INTEGER,
    anchor INTEGER NOT NULL,
    remaining INTEGER NOT NULL,
    PRIMARY KEY (process, element)
) WITHOUT ROWID;
CREATE INDEX start_event_by_name ON start_event (type, name);
CREATE INDEX start_event_by_due ON start_event (due) WHERE due IS NOT NULL;
