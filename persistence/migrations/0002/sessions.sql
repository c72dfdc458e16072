-- A person's stay in the console, from sign-in to sign-out. id is a digest of the
-- browser's cookie, and content is encrypted with a key that only the cookie gives.
CREATE TABLE belay_session (
    id TEXT PRIMARY KEY,
    expires INTEGER NOT NULL,
    content BLOB NOT NULL
);
CREATE INDEX belay_session_by_expiry ON belay_session (expires);
