-- For a value that is cut short: the version of the root instance from which to look back for the whole.
ALTER TABLE belay_variable ADD COLUMN version INTEGER;
