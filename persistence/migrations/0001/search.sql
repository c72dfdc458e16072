-- The tables that only searches need; package search explains their shape.
-- Every completed instance writes to instance, element, job and variable, so
-- their defaults are the values of the commonest row, and an index there must
-- be partial unless it is worth a tenth of the engine's speed.

-- The elements and flows of each process definition. key is search.nodeKey.
-- A wrapper, such as a multi-instance body, has the id of the element that it wraps.
CREATE TABLE node (
    key INTEGER PRIMARY KEY,
    definition INTEGER NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    wrapper INTEGER NOT NULL,
    headers TEXT,
    form TEXT
);

-- state is 0 while active, 1 when completed and 2 when terminated. root, parent
-- and caller are NULL for a root instance.
CREATE TABLE instance (
    key INTEGER PRIMARY KEY,
    definition INTEGER NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER,
    state INTEGER NOT NULL DEFAULT 1,
    suspended INTEGER NOT NULL DEFAULT 0,
    root INTEGER,
    parent INTEGER,
    caller INTEGER,
    tags TEXT,
    business_id TEXT,
    business_hash INTEGER
);
CREATE INDEX instance_by_start ON instance (started, key);
CREATE INDEX instance_by_definition ON instance (definition, key);
CREATE INDEX instance_by_definition_start ON instance (definition, started, key);
CREATE INDEX instance_by_state ON instance (state, key) WHERE state <> 1;
CREATE INDEX instance_by_state_start ON instance (state, started, key) WHERE state <> 1;
CREATE INDEX instance_by_state_definition ON instance (state, definition, key) WHERE state <> 1;
CREATE INDEX instance_by_state_definition_start ON instance (state, definition, started, key) WHERE state <> 1;
CREATE INDEX instance_by_root ON instance (root, key) WHERE root IS NOT NULL;
CREATE INDEX instance_by_parent ON instance (parent, key) WHERE parent IS NOT NULL;
CREATE INDEX instance_by_caller ON instance (caller) WHERE caller IS NOT NULL;
CREATE INDEX instance_by_business_id ON instance (business_hash, key) WHERE business_hash IS NOT NULL;

-- state is as in instance. via is the node of the flow by which the token came.
CREATE TABLE element (
    key INTEGER PRIMARY KEY,
    instance INTEGER NOT NULL,
    scope INTEGER NOT NULL,
    node INTEGER NOT NULL,
    via INTEGER,
    started INTEGER NOT NULL,
    ended INTEGER,
    state INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX element_active ON element (key) WHERE state = 0;
CREATE INDEX element_far_from_instance ON element (instance, key) WHERE key >= instance + 1000;
CREATE INDEX element_far_from_scope ON element (scope, key) WHERE key >= scope + 1000;

-- The tokens that reached a join, if they are near their instance. Others are only tallied.
CREATE TABLE token (
    key INTEGER PRIMARY KEY,
    instance INTEGER NOT NULL,
    via INTEGER NOT NULL
);

-- How often each node was passed. owner is a definition, or an instance for the
-- elements that are far from it. A count is the sum over all slots.
CREATE TABLE tally (
    owner INTEGER NOT NULL,
    node INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    active INTEGER NOT NULL,
    completed INTEGER NOT NULL,
    terminated INTEGER NOT NULL,
    PRIMARY KEY (owner, node, slot)
) WITHOUT ROWID;
-- PostgreSQL: ALTER TABLE tally SET (fillfactor = 50);

-- size is set if value holds only the start of the JSON.
CREATE TABLE variable (
    key INTEGER PRIMARY KEY,
    instance INTEGER NOT NULL,
    scope INTEGER NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    size INTEGER
);
CREATE INDEX variable_far_from_instance ON variable (instance, key) WHERE key >= instance + 1000;
CREATE INDEX variable_far_from_scope ON variable (scope, key) WHERE key >= scope + 1000;

-- state indexes search.jobStates. headers holds only those that node lacks.
CREATE TABLE job (
    key INTEGER PRIMARY KEY,
    instance INTEGER NOT NULL,
    element INTEGER NOT NULL,
    node INTEGER NOT NULL,
    type TEXT NOT NULL,
    worker TEXT NOT NULL,
    retries INTEGER NOT NULL,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    state INTEGER NOT NULL DEFAULT 1,
    ended INTEGER NOT NULL DEFAULT 1,
    kind INTEGER NOT NULL DEFAULT 0,
    event TEXT,
    deadline INTEGER,
    headers TEXT,
    error_code TEXT,
    error_message TEXT,
    denied INTEGER,
    denied_reason TEXT
);
CREATE INDEX job_by_state ON job (state, key) WHERE state <> 1;
CREATE INDEX job_far_from_instance ON job (instance, key) WHERE key >= instance + 1000;
CREATE INDEX job_far_from_element ON job (element, key) WHERE key >= element + 1000;

-- state is 0 while active and 1 when resolved.
CREATE TABLE incident (
    key INTEGER PRIMARY KEY,
    instance INTEGER NOT NULL,
    element INTEGER NOT NULL,
    node INTEGER NOT NULL,
    state INTEGER NOT NULL,
    type TEXT NOT NULL,
    kind TEXT NOT NULL,
    code TEXT,
    message TEXT NOT NULL,
    job INTEGER,
    job_type TEXT,
    created INTEGER NOT NULL,
    resolved INTEGER
);
CREATE INDEX incident_by_instance ON incident (instance, key);
CREATE INDEX incident_by_element ON incident (element, key);
CREATE INDEX incident_active ON incident (key) WHERE state = 0;

-- The element of each active incident, and all elements and instances around
-- it. direct is set on that element and on the call activities that lead to it.
CREATE TABLE blocked (
    element INTEGER NOT NULL,
    incident INTEGER NOT NULL,
    instance INTEGER NOT NULL,
    direct INTEGER NOT NULL,
    PRIMARY KEY (element, incident)
) WITHOUT ROWID;
CREATE INDEX blocked_by_instance ON blocked (instance);

-- state indexes search.taskStates.
CREATE TABLE user_task (
    key INTEGER PRIMARY KEY,
    instance INTEGER NOT NULL,
    element INTEGER NOT NULL,
    node INTEGER NOT NULL,
    state INTEGER NOT NULL,
    started INTEGER NOT NULL,
    assignee TEXT,
    candidate_users TEXT,
    candidate_groups TEXT,
    priority INTEGER NOT NULL,
    due INTEGER,
    follow_up INTEGER,
    form INTEGER,
    external_form TEXT,
    created INTEGER NOT NULL,
    ended INTEGER
);
CREATE INDEX user_task_by_instance ON user_task (instance, key);
CREATE INDEX user_task_by_element ON user_task (element);
CREATE INDEX user_task_by_state ON user_task (state, key) WHERE state <> 1;

-- node is the event's. state indexes search.subscriptionStates.
CREATE TABLE message_subscription (
    key INTEGER PRIMARY KEY,
    instance INTEGER NOT NULL,
    element INTEGER NOT NULL,
    node INTEGER NOT NULL,
    name TEXT NOT NULL,
    correlation_key TEXT NOT NULL,
    updated INTEGER NOT NULL,
    state INTEGER NOT NULL
);
CREATE INDEX message_subscription_by_instance ON message_subscription (instance, key);
CREATE INDEX message_subscription_open ON message_subscription (key) WHERE state = 0;

-- Each time that a message reached a subscription. key only orders the rows.
CREATE TABLE correlation (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    subscription INTEGER NOT NULL,
    instance INTEGER NOT NULL,
    element INTEGER NOT NULL,
    node INTEGER NOT NULL,
    name TEXT NOT NULL,
    correlation_key TEXT NOT NULL,
    correlated INTEGER NOT NULL,
    message INTEGER NOT NULL
);
CREATE INDEX correlation_by_instance ON correlation (instance, key);

-- The decisions that business rule tasks evaluated.
CREATE TABLE evaluation (
    key INTEGER PRIMARY KEY,
    instance INTEGER NOT NULL,
    element INTEGER NOT NULL,
    node INTEGER NOT NULL,
    decision INTEGER NOT NULL,
    report TEXT NOT NULL,
    failure TEXT,
    evaluated INTEGER NOT NULL
);
CREATE INDEX evaluation_by_instance ON evaluation (instance, key);
