-- A version without records, at which the waiting changes up to this key were written to the search tables.
ALTER TABLE belay_history ADD COLUMN indexed_to INTEGER;
