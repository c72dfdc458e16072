-- The rows of belay_node that a large deployment has written before its commit; see staging.go.
-- nodes lists their keys.
CREATE TABLE belay_staged (
    deployment INTEGER NOT NULL,
    step INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    nodes BLOB NOT NULL,
    PRIMARY KEY (deployment, step)
);
