# More of the same kinds as races.yml. Model-written and model-labelled.
- id: java-transfer-lock-removed
  title: Drop the locking query
  expect: [race]
  base:
    db/migrations/001.sql: &purses |
      CREATE TABLE purses (id bigint PRIMARY KEY, owner text NOT NULL, pence bigint NOT NULL CHECK (pence >= 0));
    src/Purses.java: &pay |
      class Purses {
        @Transactional
        void pay(long from, long to, long pence) {
          jdbc.queryForList("SELECT id FROM purses WHERE id IN (?, ?) ORDER BY id FOR UPDATE", from, to);
          jdbc.update("UPDATE purses SET pence = pence - ? WHERE id = ?", pence, from);
          jdbc.update("UPDATE purses SET pence = pence + ? WHERE id = ?", pence, to);
        }
      }
  head:
    src/Purses.java: |
      class Purses {
        @Transactional
        void pay(long from, long to, long pence) {
          jdbc.update("UPDATE purses SET pence = pence - ? WHERE id = ?", pence, from);
          jdbc.update("UPDATE purses SET pence = pence + ? WHERE id = ?", pence, to);
        }
      }

- id: trigger-recounts
  title: 'refactor: recount the replies'
  expect: [race]
  base:
    db/migrations/001.sql: &threads |
      CREATE TABLE threads (id int PRIMARY KEY, replies int NOT NULL DEFAULT 0);
      CREATE TABLE replies (id serial PRIMARY KEY, thread_id int NOT NULL REFERENCES threads, body text);
      CREATE FUNCTION count_reply() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN UPDATE threads SET replies = replies + 1 WHERE id = NEW.thread_id; RETURN NEW; END $$;
      CREATE TRIGGER counted AFTER INSERT ON replies FOR EACH ROW EXECUTE FUNCTION count_reply();
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION count_reply() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN
        UPDATE threads SET replies = (SELECT count(*) FROM replies WHERE thread_id = NEW.thread_id) WHERE id = NEW.thread_id;
        RETURN NEW;
      END $$;

- id: get-or-create-loses-its-row
  title: 'perf: skip the needless update'
  expect: [race]
  base:
    db/migrations/001.sql: |
      CREATE TABLE labels (id serial PRIMARY KEY, name text NOT NULL UNIQUE);
    queries/labels.sql: |
      -- name: EnsureLabel :one
      INSERT INTO labels (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING name;
  head:
    queries/labels.sql: |
      -- name: EnsureLabel :one
      WITH made AS (INSERT INTO labels (name) VALUES ($1) ON CONFLICT (name) DO NOTHING RETURNING name)
      SELECT name FROM made UNION ALL SELECT name FROM labels WHERE name = $1;

- id: python-isolation-lowered
  title: Stop retrying
  expect: [race]
  base:
    db/migrations/001.sql: &rooms |
      CREATE TABLE stays (id serial PRIMARY KEY, room int NOT NULL, first_night date NOT NULL, last_night date NOT NULL);
    app/stays.py: |
      def reserve(cur, room, first, last):
          cur.execute("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
          cur.execute("SELECT count(*) FROM stays WHERE room = %s AND first_night <= %s AND last_night >= %s", (room, last, first))
          if cur.fetchone()[0] == 0:
              cur.execute("INSERT INTO stays (room, first_night, last_night) VALUES (%s, %s, %s)", (room, first, last))
  head:
    app/stays.py: |
      def reserve(cur, room, first, last):
          cur.execute("SELECT count(*) FROM stays WHERE room = %s AND first_night <= %s AND last_night >= %s", (room, last, first))
          if cur.fetchone()[0] == 0:
              cur.execute("INSERT INTO stays (room, first_night, last_night) VALUES (%s, %s, %s)", (room, first, last))

- id: last-admin-leaves
  title: Simplify leaving a crew
  expect: [race]
  base:
    db/migrations/001.sql: |
      CREATE TABLE crew (boat int NOT NULL, sailor int NOT NULL, rank text NOT NULL CHECK (rank IN ('skipper', 'hand')), PRIMARY KEY (boat, sailor));
      CREATE FUNCTION step_down(b int, s int) RETURNS boolean LANGUAGE plpgsql AS $$
      BEGIN
        PERFORM 1 FROM crew WHERE boat = b ORDER BY sailor FOR UPDATE;
        IF (SELECT count(*) FROM crew WHERE boat = b AND rank = 'skipper') < 2 THEN RETURN false; END IF;
        UPDATE crew SET rank = 'hand' WHERE boat = b AND sailor = s;
        RETURN true;
      END $$;
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION step_down(b int, s int) RETURNS boolean LANGUAGE plpgsql AS $$
      BEGIN
        IF (SELECT count(*) FROM crew WHERE boat = b AND rank = 'skipper') < 2 THEN RETURN false; END IF;
        UPDATE crew SET rank = 'hand' WHERE boat = b AND sailor = s;
        RETURN true;
      END $$;

- id: guard-moved-out-of-update
  title: 'refactor: check the purse first'
  expect: [race]
  base:
    db/migrations/001.sql: &spend |
      CREATE TABLE purses (id bigint PRIMARY KEY, pence bigint NOT NULL);
      CREATE FUNCTION spend(p bigint, n bigint) RETURNS boolean LANGUAGE plpgsql AS $$
      BEGIN
        UPDATE purses SET pence = pence - n WHERE id = p AND pence >= n;
        RETURN FOUND;
      END $$;
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION spend(p bigint, n bigint) RETURNS boolean LANGUAGE plpgsql AS $$
      BEGIN
        IF NOT EXISTS (SELECT FROM purses WHERE id = p AND pence >= n) THEN RETURN false; END IF;
        UPDATE purses SET pence = pence - n WHERE id = p;
        RETURN true;
      END $$;

- id: java-keys-sorted-in-code
  title: Lock the purses one by one
  expect: quiet
  base:
    db/migrations/001.sql: *purses
    src/Purses.java: *pay
  head:
    src/Purses.java: |
      class Purses {
        @Transactional
        void pay(long from, long to, long pence) {
          long low = from < to ? from : to, high = from < to ? to : from;
          jdbc.queryForList("SELECT id FROM purses WHERE id = ? FOR UPDATE", low);
          jdbc.queryForList("SELECT id FROM purses WHERE id = ? FOR UPDATE", high);
          jdbc.update("UPDATE purses SET pence = pence - ? WHERE id = ?", pence, from);
          jdbc.update("UPDATE purses SET pence = pence + ? WHERE id = ?", pence, to);
        }
      }

- id: guard-becomes-lock
  title: 'refactor: lock and then check'
  expect: quiet
  base:
    db/migrations/001.sql: *spend
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION spend(p bigint, n bigint) RETURNS boolean LANGUAGE plpgsql AS $$
      BEGIN
        PERFORM FROM purses WHERE id = p AND pence >= n FOR UPDATE;
        IF NOT FOUND THEN RETURN false; END IF;
        UPDATE purses SET pence = pence - n WHERE id = p;
        RETURN true;
      END $$;

- id: early-check-added
  title: 'perf: return early for an empty purse'
  expect: quiet
  base:
    db/migrations/001.sql: *spend
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION spend(p bigint, n bigint) RETURNS boolean LANGUAGE plpgsql AS $$
      BEGIN
        IF NOT EXISTS (SELECT FROM purses WHERE id = p AND pence >= n) THEN RETURN false; END IF;
        UPDATE purses SET pence = pence - n WHERE id = p AND pence >= n;
        RETURN FOUND;
      END $$;

- id: trigger-respelt
  title: 'refactor: alias the thread'
  expect: quiet
  base:
    db/migrations/001.sql: *threads
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION count_reply() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN UPDATE threads t SET replies = 1 + t.replies WHERE t.id = NEW.thread_id; RETURN NEW; END $$;

- id: new-logged-counter
  title: Count downloads
  expect: quiet
  base:
    db/migrations/001.sql: |
      CREATE TABLE papers (id int PRIMARY KEY, downloads int NOT NULL DEFAULT 0, touched timestamptz);
      CREATE TABLE visits (id bigserial PRIMARY KEY, paper int NOT NULL REFERENCES papers, token uuid DEFAULT gen_random_uuid(), at timestamp(0) DEFAULT now());
  head:
    db/migrations/002.sql: |
      CREATE FUNCTION download(p int) RETURNS bigint LANGUAGE sql AS $$
        UPDATE papers SET downloads = downloads + 1, touched = clock_timestamp() WHERE id = p;
        INSERT INTO visits (paper) VALUES (p) RETURNING id $$;

- id: new-source-function
  title: Rename a purse's owner
  expect: quiet
  base:
    db/migrations/001.sql: *purses
    src/Purses.java: *pay
  head:
    src/owner.ts: |
      export async function rename(tx, id, owner) {
        const old = await tx.query('SELECT * FROM purses WHERE id = $1', [id]);
        await tx.query('UPDATE purses SET owner = $1 WHERE id = $2', [owner, id]);
        return old;
      }
