-- Version 1 of Sluice's tables. docs/durable-records.md describes them. Times are milliseconds since 1970.
-- A later version may only add, since replicas of both versions share the tables during a rolling update.

-- The room left in each page lets a claim be marked as sending with no new index entries.
CREATE TABLE sluice_records (
  upstream     text COLLATE "C" NOT NULL,
  id           text COLLATE "C" NOT NULL,
  state        text NOT NULL,
  phase        text NOT NULL,
  rank         integer NOT NULL,
  revision     bigint NOT NULL,
  owner        text NOT NULL,
  stamp        bigint NOT NULL,
  first_sent   bigint NOT NULL,
  resend_until bigint NOT NULL,
  fingerprint  text NOT NULL,
  call         text NOT NULL,
  facts        text NOT NULL,
  answer       bytea NOT NULL,
  due_list     text COLLATE "C" NOT NULL,
  due_order    bigint NOT NULL,
  expires_at   bigint NOT NULL,
  needs_lease  boolean NOT NULL,
  leased_until bigint NOT NULL,
  changed_at   bigint NOT NULL,
  PRIMARY KEY (upstream, id)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02);

CREATE INDEX sluice_records_expiry ON sluice_records (expires_at);
CREATE INDEX sluice_records_running ON sluice_records (upstream) WHERE needs_lease;
CREATE INDEX sluice_records_unknown ON sluice_records (upstream, expires_at) WHERE state = 'unknown';
CREATE INDEX sluice_records_due ON sluice_records (upstream, due_list, due_order, id) INCLUDE (expires_at)
  WHERE due_list <> '';

-- How far each upstream's records have been copied from Redis and to it. A round changes whenever a copy must begin anew.
CREATE TABLE sluice_copies (
  upstream      text PRIMARY KEY,
  watched_at    bigint NOT NULL DEFAULT 0,
  imported_at   bigint NOT NULL DEFAULT 0,
  import_round  bigint NOT NULL DEFAULT 0,
  redis_epoch   text NOT NULL DEFAULT '',
  export_from   bigint,
  export_cursor text NOT NULL DEFAULT '',
  export_round  bigint NOT NULL DEFAULT 0
);

CREATE FUNCTION sluice_now() RETURNS bigint LANGUAGE sql
AS $$ SELECT floor(date_part('epoch', clock_timestamp()) * 1000)::bigint $$;

-- The rule of IdempotencyRecord.supersedes.
CREATE FUNCTION sluice_supersedes(
  state text, phase text, rank integer, revision bigint, owner text, stamp bigint, held sluice_records)
RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  unsent boolean := state = 'free' OR phase = 'deferred';
  held_unsent boolean := held.state = 'free' OR held.phase = 'deferred';
BEGIN
  IF owner = held.owner THEN
    RETURN (rank, revision) > (held.rank, held.revision);
  ELSIF held_unsent AND NOT unsent THEN
    RETURN state IN ('executed', 'answered') OR stamp = 0 OR stamp > held.stamp;
  ELSIF unsent AND NOT held_unsent THEN
    RETURN held.state NOT IN ('executed', 'answered') AND held.stamp <> 0 AND stamp > held.stamp;
  END IF;
  RETURN (stamp, rank) > (held.stamp, held.rank);
END $$;

-- Runs a group of operations in one transaction. Each is 'find', 'peek' (which leaves out the answer), 'renew', 'swap'
-- or 'merge'; RecordStore.java says what they do. Only an operation that stored nothing has a row in the result, with
-- the record that stands, if any. Rows are changed in the order of their keys, so two groups cannot deadlock.
CREATE FUNCTION sluice_apply(operations json, answers bytea[], lease_millis bigint)
RETURNS TABLE (n integer, late boolean, standing sluice_records) LANGUAGE plpgsql
SET lock_timeout = '2s' SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  op record;
  unread boolean;
  held sluice_records;
  held_version xid;
  seen record;
  millis bigint;
BEGIN
  IF current_setting('synchronous_commit') = 'off' THEN
    PERFORM set_config('synchronous_commit', 'on', true);
  END IF;
  FOR op IN
    SELECT * FROM json_to_recordset(operations) AS o(
      n integer, kind text, expected text, deadline bigint, upstream text COLLATE "C", id text COLLATE "C", state text,
      phase text, rank integer, revision bigint, owner text, stamp bigint, first_sent bigint, resend_until bigint,
      fingerprint text, call text, facts text, due_list text, due_order bigint, expires_at bigint,
      needs_lease boolean)
    ORDER BY o.upstream, o.id, o.n
  LOOP
    -- Most writes succeed, so the first try does not read the row. Later tries do, and repeat only when another
    -- transaction has changed it between the read and the write.
    unread := op.kind IN ('swap', 'merge');
    LOOP
      millis := sluice_now();
      late := op.kind = 'swap' AND millis > op.deadline;
      IF late OR NOT unread THEN
        SELECT r AS whole, r.xmin AS version INTO seen FROM sluice_records r WHERE r.upstream = op.upstream AND r.id = op.id;
        held_version := seen.version;
        held := CASE WHEN (seen.whole).expires_at > millis THEN seen.whole END;
        IF op.kind = 'merge' THEN
          -- An old copy of a claim must not come back because its successor has expired.
          EXIT WHEN CASE WHEN held.id IS NULL THEN op.stamp BETWEEN 1 AND (seen.whole).stamp - 1
            ELSE NOT sluice_supersedes(op.state, op.phase, op.rank, op.revision, op.owner, op.stamp, held) END;
        END IF;
      END IF;

      IF op.kind = 'renew' AND held.needs_lease AND held.owner = op.owner THEN
        UPDATE sluice_records r SET leased_until = millis + lease_millis
          WHERE r.upstream = op.upstream AND r.id = op.id AND r.xmin = held_version;
        CONTINUE WHEN NOT FOUND;
        EXIT WHEN held.leased_until > millis;
      ELSIF op.kind = 'merge' OR op.kind = 'swap' AND NOT late
          AND (unread OR op.expected = coalesce(held.state || ' ' || held.revision || ' ' || held.owner, '')) THEN
        IF (CASE WHEN unread THEN op.kind = 'swap' AND op.expected = '' ELSE held_version IS NULL END) THEN
          INSERT INTO sluice_records VALUES (op.upstream, op.id, op.state, op.phase, op.rank, op.revision, op.owner,
              op.stamp, op.first_sent, op.resend_until, op.fingerprint, op.call, op.facts, answers[op.n + 1], op.due_list,
              op.due_order, op.expires_at, op.needs_lease, millis + lease_millis, millis)
            ON CONFLICT DO NOTHING;
        ELSE
          UPDATE sluice_records r SET state = op.state, phase = op.phase, rank = op.rank, revision = op.revision,
              owner = op.owner, stamp = op.stamp, first_sent = op.first_sent, resend_until = op.resend_until,
              fingerprint = op.fingerprint, call = op.call, facts = op.facts, answer = answers[op.n + 1],
              due_list = op.due_list, due_order = op.due_order, expires_at = op.expires_at, needs_lease = op.needs_lease,
              leased_until = millis + lease_millis, changed_at = millis
            WHERE r.upstream = op.upstream AND r.id = op.id AND CASE
              WHEN NOT unread THEN r.xmin = held_version
              WHEN op.kind = 'merge' THEN r.owner = op.owner AND op.rank > r.rank
              ELSE r.expires_at > millis AND op.expected = r.state || ' ' || r.revision || ' ' || r.owner END;
        END IF;
        EXIT WHEN FOUND;
        unread := false;
        CONTINUE;
      END IF;

      n := op.n;
      standing := held;
      standing.leased_until := CASE WHEN held.leased_until > millis THEN held.leased_until ELSE 0 END;
      IF op.kind IN ('peek', 'renew') THEN
        standing.answer := '';
      END IF;
      RETURN NEXT;
      EXIT;
    END LOOP;
  END LOOP;
END $$;

-- What waits for work: a row for the unknown records, one for each part of the due list, and one for each claim whose
-- lease has lapsed. The parts named in `uncounted` are not counted, nor are the unknown records if it holds ''.
CREATE FUNCTION sluice_backlog(of_upstream text, uncounted text[], most_silent integer)
RETURNS TABLE (kind text, name text, size bigint, first_order bigint) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
DECLARE
  millis bigint := sluice_now();
BEGIN
  RETURN QUERY SELECT 'silent', r.id COLLATE "default", 0::bigint, 0::bigint FROM sluice_records r
    WHERE r.upstream = of_upstream AND r.needs_lease AND r.leased_until <= millis AND r.expires_at + 0 > millis
    LIMIT most_silent;
  kind := 'unknown';
  name := '';
  IF name <> ALL (uncounted) THEN
    SELECT count(*) INTO size FROM sluice_records r
      WHERE r.upstream = of_upstream AND r.state = 'unknown' AND r.expires_at + 0 > millis;
  END IF;
  RETURN NEXT;
  kind := 'list';
  LOOP
    SELECT r.due_list, r.due_order INTO name, first_order FROM sluice_records r
      WHERE r.upstream = of_upstream AND r.due_list <> '' AND r.due_list > name AND r.expires_at + 0 > millis
      ORDER BY r.due_list, r.due_order LIMIT 1;
    EXIT WHEN NOT FOUND;
    size := NULL;
    IF name <> ALL (uncounted) THEN
      SELECT count(*) INTO size FROM sluice_records r
        WHERE r.upstream = of_upstream AND r.due_list <> '' AND r.due_list = name AND r.expires_at + 0 > millis;
    END IF;
    RETURN NEXT;
  END LOOP;
END $$;

-- Notes what a replica knows of Redis, and gives the state of the copies.
--   mixed: a replica without SLUICE_RECORDS_URL has a seat.
--   unwatched_millis: if no replica has called for so long, such a replica may have come and gone; null to rule that out.
--   epoch: Redis's, or '' while it is away.  missed_from: since when Redis may lack changes of this replica's; or null.
--   seen_at: when the replica knew all this. A call that was held up says nothing of the time since.
CREATE FUNCTION sluice_watch(
  of_upstream text, mixed boolean, unwatched_millis bigint, epoch text, missed_from bigint, seen_at bigint)
RETURNS sluice_copies LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
DECLARE
  c sluice_copies;
BEGIN
  INSERT INTO sluice_copies (upstream) VALUES (of_upstream) ON CONFLICT DO NOTHING;
  SELECT * INTO c FROM sluice_copies WHERE upstream = of_upstream FOR UPDATE;
  IF mixed OR sluice_now() - c.watched_at > unwatched_millis THEN
    c.imported_at := 0;
    c.import_round := c.import_round + 1;
  END IF;
  IF unwatched_millis IS NOT NULL THEN
    -- The replica that watched last may have died with changes that it had yet to give to Redis.
    missed_from := least(missed_from, greatest(0, c.watched_at - 60000));
  END IF;
  IF epoch NOT IN ('', c.redis_epoch) THEN
    c.redis_epoch := epoch;
    missed_from := 0;
  END IF;
  IF missed_from IS NOT NULL THEN
    c.export_from := least(c.export_from, missed_from);
    c.export_cursor := '';
    c.export_round := c.export_round + 1;
  END IF;
  c.watched_at := greatest(c.watched_at, least(seen_at, sluice_now()));
  UPDATE sluice_copies SET watched_at = c.watched_at, imported_at = c.imported_at, import_round = c.import_round,
      redis_epoch = c.redis_epoch, export_from = c.export_from, export_cursor = c.export_cursor,
      export_round = c.export_round
    WHERE upstream = of_upstream;
  RETURN c;
END $$;
