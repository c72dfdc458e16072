-- What processes and jobs have done, by time; see package figures. These two tables
-- outlast the instances that they count. countFigures fills them for format 1.

-- The sheet of an owner for the minute, hour or day that begins at start. The four
-- counts repeat its figures.Totals, so that a plot need not read the sheets.
CREATE TABLE belay_figures (
    owner INTEGER NOT NULL,
    span INTEGER NOT NULL,
    start INTEGER NOT NULL,
    started INTEGER NOT NULL,
    completed INTEGER NOT NULL,
    terminated INTEGER NOT NULL,
    incidents INTEGER NOT NULL,
    sheet BLOB NOT NULL,
    PRIMARY KEY (owner, span, start)
);

-- The books that have yet to be added to belay_figures. There are few, and all are read together.
CREATE TABLE belay_figures_unfiled (
    book BLOB NOT NULL
);
-- PostgreSQL: ALTER TABLE belay_figures_unfiled REPLICA IDENTITY FULL;

-- Each failure, retry, compensation and incident, by which a figure leads to its instances.
-- kind indexes search.troubleKinds, or is -1 for a migration away from the definition. key only orders the rows.
CREATE TABLE belay_trouble (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    instance INTEGER NOT NULL,
    element TEXT NOT NULL,
    kind INTEGER NOT NULL,
    happened INTEGER NOT NULL,
    definition INTEGER NOT NULL
);
CREATE INDEX belay_trouble_by_instance ON belay_trouble (instance, key);
CREATE INDEX belay_trouble_by_time ON belay_trouble (kind, happened);

-- Camunda's clients name an incident's message by this number, api.ErrorHash. findCauses fills it in.
ALTER TABLE belay_incident ADD COLUMN message_hash INTEGER NOT NULL DEFAULT 0;
