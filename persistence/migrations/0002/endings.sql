-- The root instances that have ended, for exports; see endings.go. In both tables,
-- roots lists instances with their ends, and ended is the latest of those.

-- A row for each bulk write, until it is numbered. root is its first instance.
CREATE TABLE belay_ending (
    ended INTEGER NOT NULL,
    root INTEGER NOT NULL,
    roots BLOB NOT NULL,
    PRIMARY KEY (ended, root)
) WITHOUT ROWID;

-- The order of exports. last is the number of the row's last instance, and mark is random.
CREATE TABLE belay_ending_page (
    last INTEGER PRIMARY KEY,
    mark INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    roots BLOB NOT NULL
);

-- Retention has deleted no instance that ended after this time.
INSERT INTO belay_setting VALUES ('expired', 0);
