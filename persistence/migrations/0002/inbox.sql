-- PostgreSQL only.

-- The commands that applications have given in transactions of their own; see
-- inbox.go. txn is that transaction, and command is an execution.InboxCommand.
CREATE TABLE belay_inbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    txn bigint NOT NULL DEFAULT txid_current(),
    command text NOT NULL,
    variables text NOT NULL
);

-- The jobs that belay_complete has completed. A row stays until it has expired
-- and its root instance has ended, from when on the function refuses the job anyway.
CREATE TABLE belay_completion (
    job bigint PRIMARY KEY,
    root bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE INDEX belay_completion_by_expiry ON belay_completion (expires);

-- Transactions that notify take turns at committing. So only one in 50 ms does,
-- and a node that has heard it keeps looking for longer than that. The time of
-- the last is in a sequence, since nobody ever waits for one.
CREATE SEQUENCE belay_inbox_notified;

CREATE FUNCTION belay_notify() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    -- Unlike a SELECT from the sequence, this function needs no query to be run.
    IF abs(date_part('epoch', clock_timestamp()) * 1000 - coalesce(pg_sequence_last_value('belay_inbox_notified'), 0)) >= 50 THEN
        PERFORM setval('belay_inbox_notified', (date_part('epoch', clock_timestamp()) * 1000)::bigint), pg_notify('belay_hints', '{"inbox":true}');
    END IF;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER belay_notify AFTER INSERT ON belay_inbox
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION belay_notify();

-- Refuses the variables that api.ParseVariables would, as far as SQL can tell, and stores a command.
-- PL/pgSQL prepares each expression anew in each transaction, so a good command meets few of them.
CREATE FUNCTION belay_enqueue(command json, variables json) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    given text := coalesce(variables::text, '{}');
    names text[];
    number bigint;
BEGIN
    IF octet_length(given) + octet_length(command::text) > 16777216 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'a command with its variables may take at most 16 MiB';
    ELSIF json_typeof(variables) = 'object' THEN
        -- PostgreSQL cannot take apart JSON that holds the character 0.
        names := ARRAY(SELECT json_object_keys(replace(given, E'\\u0000', E'\\u0001')::json));
        IF '' = ANY (names) THEN
            RAISE invalid_parameter_value USING MESSAGE = 'a variable''s name must not be empty';
        ELSIF cardinality(names) > jsonb_array_length(jsonb_path_query_array(jsonb_object(names, names), '$.*')) THEN -- jsonb drops repeated keys
            RAISE invalid_parameter_value USING MESSAGE = 'a variable is given twice';
        END IF;
    ELSIF json_typeof(variables) <> 'null' THEN
        RAISE invalid_parameter_value USING MESSAGE = format('variables must be a JSON object, but they are %s', left(given, 40));
    END IF;
    INSERT INTO belay_inbox (command, variables) VALUES (json_strip_nulls(command), given) RETURNING id INTO number;
    RETURN number;
END $$;

CREATE FUNCTION belay_start(process_id text, variables json DEFAULT NULL, version integer DEFAULT NULL,
    business_id text DEFAULT NULL, idempotency_key text DEFAULT NULL, tags text[] DEFAULT NULL,
    traceparent text DEFAULT NULL, tracestate text DEFAULT NULL)
RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    needs_event bigint;
BEGIN
    SELECT d.needs_event INTO needs_event FROM belay_definition d WHERE d.kind = 'process' AND d.id = process_id AND d.deleted = 0
        AND (d.version = belay_start.version OR coalesce(belay_start.version, 0) <= 0) ORDER BY d.version DESC LIMIT 1;
    IF NOT FOUND THEN
        RAISE no_data_found USING MESSAGE = CASE WHEN version > 0
            THEN format('version %s of the process %s is not deployed', version, to_json(process_id))
            ELSE format('no process with the id %s is deployed', to_json(process_id)) END;
    ELSIF needs_event = 1 THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE =
            format('process %s has no none start event; it starts only by its message, timer, signal or condition', to_json(process_id));
    ELSIF cardinality(tags) > 10 OR array_ndims(tags) > 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an instance can have a list of at most 10 tags';
    END IF;
    RETURN belay_enqueue(json_build_object('kind', 'start', 'name', process_id, 'version', version,
        'businessId', business_id, 'id', idempotency_key, 'tags', tags, 'traceparent', traceparent, 'tracestate', tracestate), variables);
END $$;

CREATE FUNCTION belay_publish(name text, correlation_key text DEFAULT '', variables json DEFAULT NULL,
    time_to_live interval DEFAULT NULL, message_id text DEFAULT NULL, traceparent text DEFAULT NULL, tracestate text DEFAULT NULL)
RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    IF coalesce(name, '') = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'a message needs a name';
    ELSIF time_to_live NOT BETWEEN '0' AND '290 years' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the time to live must be between 0 and 290 years';
    END IF;
    RETURN belay_enqueue(json_build_object('kind', 'publish', 'name', name, 'correlationKey', correlation_key,
        'timeToLive', (extract(epoch FROM time_to_live) * 1000)::bigint, 'id', message_id,
        'traceparent', traceparent, 'tracestate', tracestate), variables);
END $$;

-- It reads the engine's rows and locks none of them, so the engine never waits for its caller.
CREATE FUNCTION belay_complete(job_key bigint, variables json DEFAULT NULL)
RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    first_key bigint := job_key - job_key % 1000;
    root_key bigint := coalesce((SELECT root FROM belay_key_block WHERE block = first_key), first_key);
    is_first boolean := NOT EXISTS (SELECT FROM belay_completion WHERE job = job_key);
BEGIN
    IF job_key IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the job''s key must not be null';
    ELSIF is_first THEN
        -- This waits for another transaction that is completing the job.
        INSERT INTO belay_completion VALUES (job_key, root_key, extract(epoch FROM clock_timestamp() + '24 hours') * 1000) ON CONFLICT DO NOTHING;
        is_first := FOUND;
    END IF;
    IF NOT is_first THEN
        RAISE unique_violation USING MESSAGE = format('job %s has been completed by another transaction', job_key);
    ELSIF NOT EXISTS (SELECT FROM belay_root WHERE key = root_key) OR EXISTS (SELECT FROM belay_job WHERE key = job_key AND ended = 1) THEN
        RAISE no_data_found USING MESSAGE = format('no job has the key %s; it may have been completed, canceled or withdrawn', job_key);
    END IF;
    RETURN belay_enqueue(json_build_object('kind', 'complete', 'job', job_key), variables);
END $$;

-- The functions run with their owner's rights. So they are for nobody else until they
-- are granted, and no table of the caller's may stand in for one of Belay's. closeFunctions has this list too.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['belay_notify', 'belay_enqueue', 'belay_start', 'belay_publish', 'belay_complete'] LOOP
        EXECUTE format('REVOKE ALL ON FUNCTION %1$I.%2$I FROM PUBLIC; ALTER FUNCTION %1$I.%2$I SET search_path = %1$I, pg_temp', current_schema(), name);
    END LOOP;
END $$;
