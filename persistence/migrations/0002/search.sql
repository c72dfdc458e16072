-- fingerprint finds a variable by its value where the text would not. It is
-- filled in for older variables by fingerprintVariables.
ALTER TABLE belay_variable ADD COLUMN fingerprint TEXT;

-- Format 1 kept this time only in an instance's records.
ALTER TABLE belay_instance ADD COLUMN suspended_at INTEGER;
