-- The completed elements and jobs, and the short variables, of a root instance that had ended when it was
-- first indexed, in one row; see internal/search/packed.go. numbers holds the steps' numbers, each of width
-- digits: times count from began, a job's worker is a part of workers, and a value a part of variables.
CREATE TABLE belay_packed (
    key INTEGER PRIMARY KEY,
    path INTEGER NOT NULL,
    began INTEGER NOT NULL,
    width INTEGER NOT NULL,
    numbers TEXT NOT NULL,
    workers TEXT NOT NULL,
    variables TEXT NOT NULL
);

-- What such instances share. A path is a hash of its steps.
CREATE TABLE belay_path (
    definition INTEGER NOT NULL,
    path INTEGER NOT NULL,
    PRIMARY KEY (definition, path)
) WITHOUT ROWID;

-- kind is 0 for an element, 1 for a job and 2 for a variable. step is its key, and owner that of its scope or
-- element, less the instance's. name is a job's type or a variable's name. place counts the numbers before the step's own.
CREATE TABLE belay_path_step (
    path INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    step INTEGER NOT NULL,
    owner INTEGER NOT NULL,
    node INTEGER NOT NULL,
    via INTEGER,
    name TEXT NOT NULL,
    retries INTEGER NOT NULL,
    place INTEGER NOT NULL,
    PRIMARY KEY (path, kind, step)
) WITHOUT ROWID;
