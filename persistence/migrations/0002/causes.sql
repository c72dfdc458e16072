-- cause is api.CauseOf the message. It is filled in for older incidents by findCauses.
ALTER TABLE belay_incident ADD COLUMN cause TEXT NOT NULL DEFAULT '';

CREATE INDEX belay_instance_suspended ON belay_instance (definition) WHERE suspended = 1;
