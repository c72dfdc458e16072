-- The variables of a follow-up, if they are large. Its own row is written again at each step.
CREATE TABLE belay_follow_up_payload (
    follow_up INTEGER PRIMARY KEY,
    variables BLOB NOT NULL
);
