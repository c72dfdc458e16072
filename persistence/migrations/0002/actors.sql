-- Who deployed a definition, and who published a message that waits. Empty is nobody who is known.
ALTER TABLE belay_definition ADD COLUMN deployed_by TEXT NOT NULL DEFAULT '';
ALTER TABLE belay_message ADD COLUMN actor TEXT NOT NULL DEFAULT '';
