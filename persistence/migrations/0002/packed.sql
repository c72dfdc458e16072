-- The completed elements and jobs of a root instance that had ended when it was first
-- indexed, in one row; see internal/search/packed.go. numbers holds the steps' numbers,
-- each of width digits: times count from began, and a job's worker is a part of workers.
CREATE TABLE belay_packed (
    key INTEGER PRIMARY KEY,
    path INTEGER NOT NULL,
    began INTEGER NOT NULL,
    width INTEGER NOT NULL,
    numbers TEXT NOT NULL,
    workers TEXT NOT NULL
);

-- What such instances share. A path is a hash of its steps.
CREATE TABLE belay_path (
    definition INTEGER NOT NULL,
    path INTEGER NOT NULL,
    PRIMARY KEY (definition, path)
) WITHOUT ROWID;

-- step is the key of an element or job, and owner that of its scope or element, less the
-- instance's. place counts the numbers before the step's own.
CREATE TABLE belay_path_step (
    path INTEGER NOT NULL,
    is_job INTEGER NOT NULL,
    step INTEGER NOT NULL,
    owner INTEGER NOT NULL,
    node INTEGER NOT NULL,
    via INTEGER,
    type TEXT,
    retries INTEGER NOT NULL,
    place INTEGER NOT NULL,
    PRIMARY KEY (path, is_job, step)
) WITHOUT ROWID;
