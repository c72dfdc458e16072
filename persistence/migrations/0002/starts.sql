-- 1 for a process that has no none start event, so that belay_start can refuse it at the call.
-- It is 0 for all that format 1 has stored, whose starts the engine refuses when it applies them.
ALTER TABLE belay_definition ADD COLUMN needs_event INTEGER NOT NULL DEFAULT 0;
