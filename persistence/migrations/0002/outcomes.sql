-- outcome is the node of the end event at which an instance ended.
ALTER TABLE belay_instance ADD COLUMN outcome INTEGER;

-- Format 1 did not say. It is the last end event of the process itself or, failing that, of one of
-- its event subprocesses. An end event that threw was terminated together with its instance.
UPDATE belay_instance SET outcome = (
    SELECT e.node FROM (
        SELECT key, scope, node, state, CASE WHEN scope = instance THEN 0 ELSE 1 END AS depth FROM belay_element
            WHERE key BETWEEN belay_instance.key AND belay_instance.key + 999 AND instance = belay_instance.key
        UNION ALL SELECT key, scope, node, state, CASE WHEN scope = instance THEN 0 ELSE 1 END FROM belay_element
            WHERE instance = belay_instance.key AND key >= instance + 1000
    ) e CROSS JOIN belay_node n
    WHERE n.key = e.node AND n.type = 'END_EVENT' AND e.state = belay_instance.state AND (e.scope = belay_instance.key OR EXISTS (
        SELECT 1 FROM belay_element s CROSS JOIN belay_node k
        WHERE s.key = e.scope AND s.scope = belay_instance.key AND k.key = s.node AND k.type = 'EVENT_SUB_PROCESS'))
    ORDER BY e.depth, e.key DESC LIMIT 1
) WHERE ended IS NOT NULL;
