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
