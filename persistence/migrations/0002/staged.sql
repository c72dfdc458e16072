-- The rows of belay_node and belay_file that a large deployment has written before its commit; see staging.go.
-- nodes and files list their keys.
CREATE TABLE belay_staged (
    deployment INTEGER NOT NULL,
    step INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    nodes BLOB NOT NULL,
    files BLOB NOT NULL,
    PRIMARY KEY (deployment, step)
);

-- A large file is staged in pieces, each a row. next is the key of the one that follows.
ALTER TABLE belay_file ADD COLUMN next INTEGER;
