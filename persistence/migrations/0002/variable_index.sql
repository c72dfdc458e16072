-- The variable names that an operator has chosen to be found by value; see search/chosen.go.
-- state indexes search.indexStates. The variables from the key after next up to last have yet to be gone through.
CREATE TABLE belay_variable_index (
    name TEXT PRIMARY KEY,
    state INTEGER NOT NULL,
    next INTEGER NOT NULL,
    last INTEGER NOT NULL
) WITHOUT ROWID;

-- NULL unless the name is chosen, so that other variables do not enter the index.
ALTER TABLE belay_variable ADD COLUMN value_hash INTEGER;
CREATE INDEX belay_variable_by_value ON belay_variable (value_hash) WHERE value_hash IS NOT NULL;
