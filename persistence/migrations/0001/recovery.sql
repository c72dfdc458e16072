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
