-- A file that variables refer to. id is NULL while it is uploaded and once it is
-- deleted; such a row has a time at which it expires. One with neither holds records; see apart.go.
CREATE TABLE belay_document (
    key INTEGER PRIMARY KEY,
    id TEXT,
    expires INTEGER,
    pieces INTEGER NOT NULL,
    reference BLOB
);
CREATE UNIQUE INDEX belay_document_by_id ON belay_document (id) WHERE id IS NOT NULL;
CREATE INDEX belay_document_by_expiry ON belay_document (expires) WHERE expires IS NOT NULL;

-- Its content, in pieces that are numbered from 0, so that no transaction handles much of it.
CREATE TABLE belay_document_piece (
    document INTEGER NOT NULL,
    number INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (document, number)
);
