-- The span that published a message which waits, in the stored form of package tracecontext, or empty.
ALTER TABLE belay_message ADD COLUMN trace TEXT NOT NULL DEFAULT '';
