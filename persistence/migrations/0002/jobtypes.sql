-- What operators have set for a job type, or for one host of the REST connector.
-- eased is when they last changed settings that may have held jobs back.
CREATE TABLE belay_job_setting (
    type TEXT NOT NULL,
    host TEXT NOT NULL,
    settings BLOB NOT NULL,
    eased INTEGER NOT NULL,
    PRIMARY KEY (type, host)
) WITHOUT ROWID;

-- What those settings need to remember. parked says that jobs may wait in the host's own lane of belay_offer.
CREATE TABLE belay_job_gate (
    type TEXT NOT NULL,
    host TEXT NOT NULL,
    parked INTEGER NOT NULL,
    expires INTEGER,
    state BLOB NOT NULL,
    PRIMARY KEY (type, host)
) WITHOUT ROWID;
CREATE INDEX belay_job_gate_parked ON belay_job_gate (type, host) WHERE parked = 1;
CREATE INDEX belay_job_gate_by_expiry ON belay_job_gate (expires) WHERE expires IS NOT NULL;

-- The jobs that workers hold, which a new limit counts while commands wait.
CREATE INDEX belay_job_locked ON belay_job (deadline) WHERE state <> 1 AND deadline IS NOT NULL;
