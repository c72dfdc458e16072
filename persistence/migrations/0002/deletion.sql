-- The large root instances whose rows are being deleted in steps. Nothing shows them any more.
CREATE TABLE belay_deletion (
    root INTEGER PRIMARY KEY
);
