-- PostgreSQL only.

-- Takes the lock that all writing transactions share, and fails unless all is as a node has assumed; see assume.go.
-- It is a function so that it reads what was committed up to the lock, and not just up to the start of its statement.
CREATE FUNCTION belay_expect(format bigint, catalog bigint, clock bigint, rest_holds boolean) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF rest_holds AND pg_try_advisory_xact_lock_shared(2, 0) THEN
        PERFORM FROM belay_format f, belay_setting a, belay_setting b WHERE f.id = 1 AND f.format = belay_expect.format
            AND a.name = 'catalog' AND a.value = catalog AND b.name = 'clock' AND b.value IS NOT DISTINCT FROM clock;
        IF FOUND THEN
            RETURN 'as assumed';
        END IF;
    END IF;
    RAISE serialization_failure USING MESSAGE = 'another Belay node has been at work, so this transaction is redone';
END $$;
REVOKE ALL ON FUNCTION belay_expect FROM PUBLIC;
