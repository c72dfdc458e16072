-- Failures, decisions about them, incidents and endings. number is the order of
-- their commits, and pending is set until the webhook has accepted one.
CREATE TABLE event (
    number INTEGER PRIMARY KEY,
    happened INTEGER NOT NULL,
    pending INTEGER NOT NULL,
    entry BLOB NOT NULL
);
CREATE INDEX event_pending ON event (number) WHERE pending = 1;
INSERT INTO setting VALUES ('events', 0);

-- PostgreSQL only, and at most one row: the node that posts alerts.
CREATE TABLE alert_lease (
    id INTEGER PRIMARY KEY,
    node INTEGER NOT NULL,
    expires INTEGER NOT NULL
);

-- One command for many instances. Its items have the keys from first_item on,
-- and are done in that order. state indexes search.batchStates.
CREATE TABLE batch (
    key INTEGER PRIMARY KEY,
    type TEXT NOT NULL,
    action TEXT NOT NULL,
    actor TEXT NOT NULL,
    work BLOB NOT NULL,
    state INTEGER NOT NULL,
    first_item INTEGER NOT NULL,
    total INTEGER NOT NULL,
    completed INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER
);
CREATE INDEX batch_by_state ON batch (state, started);
CREATE INDEX batch_by_end ON batch (ended) WHERE ended IS NOT NULL;
INSERT INTO setting VALUES ('batch items', 0);

-- target is an incident, an element or an instance. state indexes search.itemStates.
CREATE TABLE batch_item (
    key INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    target INTEGER NOT NULL,
    instance INTEGER NOT NULL,
    root INTEGER NOT NULL,
    state INTEGER NOT NULL DEFAULT 0,
    processed INTEGER,
    error TEXT
);

-- For deleting an instance.
CREATE INDEX created_by_root ON created (root);
