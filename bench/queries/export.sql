-- name: numbers
SELECT event_id, user_id, ts, status, duration_ms, amount, score FROM events

-- name: coded-strings
SELECT event_type, country FROM events

-- name: numbers-and-coded-strings
SELECT event_id, user_id, ts, status, duration_ms, amount, score, event_type, country FROM events

-- name: long-coded-strings
SELECT user_agent FROM events

-- name: distinct-strings
SELECT session_id, url FROM events

-- name: nested
SELECT tags, device FROM events
