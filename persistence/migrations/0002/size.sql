-- size is about the bytes that loading the instance reads.
ALTER TABLE belay_root ADD COLUMN size INTEGER NOT NULL DEFAULT 0;
UPDATE belay_root SET size = coalesce((SELECT length(records) FROM belay_snapshot s WHERE s.root = belay_root.key), 0)
    + coalesce((SELECT sum(length(records)) FROM belay_history h WHERE h.root = belay_root.key AND h.version > belay_root.snapshot), 0);

-- A row for each instance whose heavy step is under way, or was when a node died.
-- tries counts the runs of nodes that began it, the latest at the time tried.
CREATE TABLE belay_try (
    root INTEGER PRIMARY KEY,
    tries INTEGER NOT NULL,
    tried INTEGER NOT NULL
);
