-- For a subscription to a signal: the setting 'broadcasts' as it was when the row was added; see audience.go.
ALTER TABLE belay_subscription ADD COLUMN since INTEGER;
INSERT INTO belay_setting VALUES ('broadcasts', 0);
