-- The webhooks of all versions of processes. message is empty for a none start event.
CREATE TABLE belay_webhook (
    path TEXT NOT NULL,
    definition INTEGER NOT NULL,
    element TEXT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX belay_webhook_by_path ON belay_webhook (path, definition);

-- The idempotency keys of messages, and where each message went.
CREATE TABLE belay_published (
    key TEXT PRIMARY KEY,
    message INTEGER NOT NULL,
    instance INTEGER NOT NULL,
    expires INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX belay_published_by_expiry ON belay_published (expires);
