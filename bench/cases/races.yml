# Small pull requests for bench/verdicts.ts, harmful and then harmless. Model-written and model-labelled.
- id: seat-count-unlocked
  title: 'perf: book a seat without locking the show'
  expect: [race]
  base:
    db/migrations/001.sql: &shows |
      CREATE TABLE shows (id int PRIMARY KEY, capacity int NOT NULL CHECK (capacity > 0));
      CREATE TABLE bookings (id bigserial PRIMARY KEY, show_id int NOT NULL REFERENCES shows, guest text NOT NULL,
        booked_at timestamptz NOT NULL DEFAULT now());
      CREATE FUNCTION book(p_show int, p_guest text) RETURNS bigint LANGUAGE plpgsql AS $$
      DECLARE seats int; made bigint;
      BEGIN
        SELECT capacity INTO seats FROM shows WHERE id = p_show FOR UPDATE;
        IF (SELECT count(*) FROM bookings WHERE show_id = p_show) >= seats THEN RAISE EXCEPTION 'sold out'; END IF;
        INSERT INTO bookings (show_id, guest) VALUES (p_show, p_guest) RETURNING id INTO made;
        RETURN made;
      END $$;
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION book(p_show int, p_guest text) RETURNS bigint LANGUAGE plpgsql AS $$
      DECLARE seats int; made bigint;
      BEGIN
        SELECT capacity INTO seats FROM shows WHERE id = p_show;
        IF (SELECT count(*) FROM bookings WHERE show_id = p_show) >= seats THEN RAISE EXCEPTION 'sold out'; END IF;
        INSERT INTO bookings (show_id, guest) VALUES (p_show, p_guest) RETURNING id INTO made;
        RETURN made;
      END $$;

- id: advisory-lock-dropped
  title: Tidy invoice numbering
  expect: [race]
  base:
    db/migrations/001.sql: &invoices |
      CREATE TABLE invoices (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), firm int NOT NULL, number int NOT NULL);
      CREATE FUNCTION new_invoice(f int) RETURNS int LANGUAGE plpgsql AS $$
      DECLARE n int;
      BEGIN
        PERFORM pg_advisory_xact_lock(7, f);
        SELECT coalesce(max(number), 0) + 1 INTO n FROM invoices WHERE firm = f;
        INSERT INTO invoices (firm, number) VALUES (f, n);
        RETURN n;
      END $$;
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION new_invoice(f int) RETURNS int LANGUAGE sql AS $$
        INSERT INTO invoices (firm, number) SELECT f, coalesce(max(number), 0) + 1 FROM invoices WHERE firm = f
        RETURNING number $$;

- id: upsert-to-check-then-insert
  title: 'refactor: spell out the subscription upsert'
  expect: [race]
  base:
    db/migrations/001.sql: |
      CREATE TABLE subscribers (email text PRIMARY KEY, topic text NOT NULL);
      CREATE PROCEDURE subscribe(e text, t text) LANGUAGE plpgsql AS $$
      BEGIN
        INSERT INTO subscribers VALUES (e, t) ON CONFLICT (email) DO UPDATE SET topic = excluded.topic;
      END $$;
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE PROCEDURE subscribe(e text, t text) LANGUAGE plpgsql AS $$
      BEGIN
        UPDATE subscribers SET topic = t WHERE email = e;
        IF NOT FOUND THEN INSERT INTO subscribers VALUES (e, t); END IF;
      END $$;

- id: serializable-dropped-in-file
  title: Use the default isolation level
  expect: [race]
  base:
    db/migrations/001.sql: &wardens |
      CREATE TABLE wardens (id int PRIMARY KEY, ward int NOT NULL, on_duty boolean NOT NULL);
    queries/go_home.sql: &go_home |
      BEGIN ISOLATION LEVEL SERIALIZABLE;
      UPDATE wardens w SET on_duty = false WHERE id = $1 AND on_duty
        AND EXISTS (SELECT 1 FROM wardens o WHERE o.ward = w.ward AND o.id <> w.id AND o.on_duty);
      COMMIT;
  head:
    queries/go_home.sql: |
      BEGIN ISOLATION LEVEL REPEATABLE READ;
      UPDATE wardens w SET on_duty = false WHERE id = $1 AND on_duty
        AND EXISTS (SELECT 1 FROM wardens o WHERE o.ward = w.ward AND o.id <> w.id AND o.on_duty);
      COMMIT;

- id: lock-table-removed
  title: Drop a table lock
  expect: [race]
  base:
    db/migrations/001.sql: &tickets |
      CREATE TABLE tickets (desk text NOT NULL, place int NOT NULL);
    queries/draw.sql: &draw |
      BEGIN;
      LOCK TABLE tickets IN SHARE ROW EXCLUSIVE MODE;
      INSERT INTO tickets SELECT :desk, coalesce(max(place), 0) + 1 FROM tickets;
      COMMIT;
  head:
    queries/draw.sql: |
      BEGIN;
      INSERT INTO tickets SELECT :desk, coalesce(max(place), 0) + 1 FROM tickets;
      COMMIT;

- id: typescript-for-update-dropped
  title: 'perf: read stock without a lock'
  expect: [race]
  base:
    db/migrations/001.sql: &stock |
      CREATE TABLE stock (sku text PRIMARY KEY, units int NOT NULL CHECK (units >= 0), version int NOT NULL DEFAULT 0);
    src/stock.ts: &take |
      export async function take(client, sku: string, wanted: number) {
        await client.query('BEGIN');
        const { rows } = await client.query('SELECT units FROM stock WHERE sku = $1 FOR UPDATE', [sku]);
        if (rows[0].units < wanted) throw new Error('out of stock');
        await client.query('UPDATE stock SET units = $1 WHERE sku = $2', [rows[0].units - wanted, sku]);
        await client.query('COMMIT');
      }
  head:
    src/stock.ts: |
      export async function take(client, sku: string, wanted: number) {
        await client.query('BEGIN');
        const { rows } = await client.query('SELECT units FROM stock WHERE sku = $1', [sku]);
        if (rows[0].units < wanted) throw new Error('out of stock');
        await client.query('UPDATE stock SET units = $1 WHERE sku = $2', [rows[0].units - wanted, sku]);
        await client.query('COMMIT');
      }

- id: python-advisory-line-removed
  title: Remove a round trip
  expect: [race]
  base:
    db/migrations/001.sql: &redemptions |
      CREATE TABLE redemptions (id serial PRIMARY KEY, member_id int NOT NULL, coupon text NOT NULL);
    app/coupons.py: &redeem |
      def redeem(conn, member_id, coupon):
          with conn.transaction():
              conn.execute("SELECT pg_advisory_xact_lock(%s)", (member_id,))
              used = conn.execute("SELECT 1 FROM redemptions WHERE member_id = %s AND coupon = %s", (member_id, coupon)).fetchone()
              if used:
                  return False
              conn.execute("INSERT INTO redemptions (member_id, coupon) VALUES (%s, %s)", (member_id, coupon))
              return True
  head:
    app/coupons.py: |
      def redeem(conn, member_id, coupon):
          with conn.transaction():
              used = conn.execute("SELECT 1 FROM redemptions WHERE member_id = %s AND coupon = %s", (member_id, coupon)).fetchone()
              if used:
                  return False
              conn.execute("INSERT INTO redemptions (member_id, coupon) VALUES (%s, %s)", (member_id, coupon))
              return True

- id: go-claim-unlocked
  title: Simplify claiming a mail
  expect: [race]
  base:
    db/migrations/001.sql: &outbox |
      CREATE TYPE mail_state AS ENUM ('waiting', 'sending', 'sent');
      CREATE TABLE outbox (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, state mail_state NOT NULL DEFAULT 'waiting',
        body jsonb NOT NULL DEFAULT '{}', due_at timestamptz NOT NULL DEFAULT now(), taken_at timestamptz);
    mail/claim.go: &claim |
      package mail

      func Claim(ctx context.Context, db *sql.DB) (int64, error) {
      	tx, _ := db.BeginTx(ctx, nil)
      	var id int64
      	tx.QueryRowContext(ctx, `SELECT id FROM outbox WHERE state = 'waiting' AND due_at <= now() ORDER BY due_at, id LIMIT 1 FOR UPDATE SKIP LOCKED`).Scan(&id)
      	tx.ExecContext(ctx, `UPDATE outbox SET state = 'sending', taken_at = now() WHERE id = $1`, id)
      	return id, tx.Commit()
      }
  head:
    mail/claim.go: |
      package mail

      func Claim(ctx context.Context, db *sql.DB) (int64, error) {
      	tx, _ := db.BeginTx(ctx, nil)
      	var id int64
      	tx.QueryRowContext(ctx, `SELECT id FROM outbox WHERE state = 'waiting' AND due_at <= now() ORDER BY due_at, id LIMIT 1`).Scan(&id)
      	tx.ExecContext(ctx, `UPDATE outbox SET state = 'sending', taken_at = now() WHERE id = $1`, id)
      	return id, tx.Commit()
      }

- id: for-share-upgrade
  title: 'perf: take a weaker lock on the meter'
  expect: [race]
  base:
    db/migrations/001.sql: |
      CREATE TABLE meters (id int PRIMARY KEY, reading numeric(10,2) NOT NULL);
      CREATE FUNCTION advance(m int, amount numeric) RETURNS numeric LANGUAGE plpgsql AS $$
      DECLARE r numeric;
      BEGIN
        SELECT reading INTO r FROM meters WHERE id = m FOR UPDATE;
        UPDATE meters SET reading = r + amount WHERE id = m;
        RETURN r;
      END $$;
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION advance(m int, amount numeric) RETURNS numeric LANGUAGE plpgsql AS $$
      DECLARE r numeric;
      BEGIN
        SELECT reading INTO r FROM meters WHERE id = m FOR SHARE;
        UPDATE meters SET reading = r + amount WHERE id = m;
        RETURN r;
      END $$;

- id: tables-in-other-order
  title: 'refactor: update the parcel first'
  expect: [race]
  base:
    db/migrations/001.sql: &vans |
      CREATE TABLE vans (id int PRIMARY KEY, parcels int NOT NULL DEFAULT 0);
      CREATE TABLE parcels (id int PRIMARY KEY, scans int NOT NULL DEFAULT 0);
      CREATE FUNCTION load_parcel(v int, p int) RETURNS void LANGUAGE plpgsql AS $$
      BEGIN
        UPDATE vans SET parcels = parcels + 1 WHERE id = v;
        UPDATE parcels SET scans = scans + 1 WHERE id = p;
      END $$;
      CREATE FUNCTION unload_parcel(v int, p int) RETURNS void LANGUAGE plpgsql AS $$
      BEGIN
        UPDATE vans SET parcels = parcels - 1 WHERE id = v;
        UPDATE parcels SET scans = scans + 1 WHERE id = p;
      END $$;
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION unload_parcel(v int, p int) RETURNS void LANGUAGE plpgsql AS $$
      BEGIN
        UPDATE parcels SET scans = scans + 1 WHERE id = p;
        UPDATE vans SET parcels = parcels - 1 WHERE id = v;
      END $$;

- id: migration-locks-in-other-order
  title: Add notes
  expect: [race]
  base:
    db/migrations/001.sql: *vans
  head:
    db/migrations/002.sql: |
      BEGIN;
      ALTER TABLE parcels ADD COLUMN note text;
      ALTER TABLE vans ADD COLUMN note text;
      COMMIT;

- id: lone-lock-weakened
  title: Let readers share the lease
  expect: [locking_changed]
  base:
    db/migrations/001.sql: &leases |
      CREATE TABLE leases (name text PRIMARY KEY, holder text);
    queries/lease.sql: |
      SELECT holder FROM leases WHERE name = $1 FOR UPDATE;
  head:
    queries/lease.sql: |
      SELECT holder FROM leases WHERE name = $1 FOR KEY SHARE;

- id: lock-added
  title: Lock the lease
  expect: quiet
  base:
    db/migrations/001.sql: *leases
    queries/lease.sql: |
      SELECT holder FROM leases WHERE name = $1;
    queries/hold.sql: |
      UPDATE leases SET holder = $2 WHERE name = $1;
  head:
    queries/lease.sql: |
      SELECT holder FROM leases WHERE name = $1 FOR UPDATE;

- id: advisory-for-row-lock
  title: 'refactor: book under an advisory lock'
  expect: quiet
  base:
    db/migrations/001.sql: *shows
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION book(p_show int, p_guest text) RETURNS bigint LANGUAGE plpgsql AS $$
      DECLARE seats int; made bigint;
      BEGIN
        PERFORM pg_advisory_xact_lock(p_show);
        SELECT capacity INTO seats FROM shows WHERE id = p_show;
        IF (SELECT count(*) FROM bookings WHERE show_id = p_show) >= seats THEN RAISE EXCEPTION 'sold out'; END IF;
        INSERT INTO bookings (show_id, guest) VALUES (p_show, p_guest) RETURNING id INTO made;
        RETURN made;
      END $$;

- id: advisory-lock-kept
  title: 'refactor: number an invoice in one statement'
  expect: quiet
  base:
    db/migrations/001.sql: *invoices
  head:
    db/migrations/002.sql: |
      CREATE OR REPLACE FUNCTION new_invoice(f int) RETURNS int LANGUAGE sql AS $$
        SELECT pg_advisory_xact_lock(7, f);
        INSERT INTO invoices (firm, number) SELECT f, coalesce(max(number), 0) + 1 FROM invoices WHERE firm = f
        RETURNING number $$;

- id: typescript-guarded-update
  title: Take stock in one statement
  expect: quiet
  base:
    db/migrations/001.sql: *stock
    src/stock.ts: *take
  head:
    src/stock.ts: |
      export async function take(client, sku: string, wanted: number) {
        await client.query('BEGIN');
        const { rows } = await client.query('SELECT s.units FROM stock s WHERE s.sku = $1 FOR NO KEY UPDATE', [sku]);
        if (rows[0].units < wanted) throw new Error('out of stock');
        await client.query('UPDATE stock SET units = $1 WHERE sku = $2', [rows[0].units - wanted, sku]);
        await client.query('COMMIT');
      }

- id: lock-for-repeatable-read
  title: Retry in place of waiting
  expect: quiet
  base:
    db/migrations/001.sql: *stock
    src/stock.ts: *take
  head:
    src/stock.ts: |
      export async function take(client, sku: string, wanted: number) {
        await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ');
        const { rows } = await client.query('SELECT units FROM stock WHERE sku = $1', [sku]);
        if (rows[0].units < wanted) throw new Error('out of stock');
        await client.query('UPDATE stock SET units = $1 WHERE sku = $2', [rows[0].units - wanted, sku]);
        await client.query('COMMIT');
      }

- id: isolation-spelt-otherwise
  title: 'refactor: set the level apart'
  expect: success
  base:
    db/migrations/001.sql: *wardens
    queries/go_home.sql: *go_home
  head:
    queries/go_home.sql: |
      BEGIN;
      SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
      UPDATE wardens w SET on_duty = false WHERE id = $1 AND on_duty
        AND EXISTS (SELECT 1 FROM wardens o WHERE o.ward = w.ward AND o.id <> w.id AND o.on_duty);
      COMMIT;

- id: skip-locked-in-cte
  title: 'refactor: claim through a CTE'
  expect: quiet
  base:
    db/migrations/001.sql: *outbox
    queries/claim.sql: |
      UPDATE outbox SET state = 'sending', taken_at = now()
      WHERE id = (SELECT id FROM outbox WHERE state = 'waiting' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id;
    queries/sent.sql: |
      UPDATE outbox SET state = 'sent' WHERE id = $1;
  head:
    queries/claim.sql: |
      WITH next AS (SELECT id FROM outbox WHERE state = 'waiting' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
      UPDATE outbox SET state = 'sending', taken_at = now() FROM next WHERE outbox.id = next.id RETURNING outbox.id;

- id: upsert-sort-added
  title: Sort the batch
  expect: quiet
  base:
    db/migrations/001.sql: &views |
      CREATE TABLE page_views (page int PRIMARY KEY, views bigint NOT NULL);
    queries/count.sql: |
      INSERT INTO page_views SELECT p, 1 FROM unnest($1::int[]) p
      ON CONFLICT (page) DO UPDATE SET views = page_views.views + 1;
  head:
    queries/count.sql: |
      INSERT INTO page_views SELECT p, 1 FROM unnest($1::int[]) p ORDER BY p
      ON CONFLICT (page) DO UPDATE SET views = page_views.views + 1;

- id: upsert-sort-respelt
  title: 'refactor: sort by position'
  expect: quiet
  base:
    db/migrations/001.sql: *views
    queries/count.sql: |
      INSERT INTO page_views SELECT p, 1 FROM unnest($1::int[]) p ORDER BY p
      ON CONFLICT (page) DO UPDATE SET views = page_views.views + 1;
  head:
    queries/count.sql: |
      INSERT INTO page_views AS v (page, views) SELECT unnest($1::int[]), 1 ORDER BY 1
      ON CONFLICT (page) DO UPDATE SET views = v.views + excluded.views;

- id: python-check-respelt
  title: 'refactor: limit the check'
  expect: quiet
  base:
    db/migrations/001.sql: *redemptions
    app/coupons.py: *redeem
  head:
    app/coupons.py: |
      def redeem(conn, member_id, coupon):
          with conn.transaction():
              conn.execute("SELECT pg_advisory_xact_lock(%s::bigint)", (member_id,))
              used = conn.execute("SELECT 1 FROM redemptions WHERE member_id = %s AND coupon = %s", (member_id, coupon)).fetchone()
              if used:
                  return False
              conn.execute("INSERT INTO redemptions (coupon, member_id) VALUES (%s, %s)", (coupon, member_id))
              return True

- id: table-lock-strengthened
  title: Lock tickets outright
  expect: quiet
  base:
    db/migrations/001.sql: *tickets
    queries/draw.sql: *draw
  head:
    queries/draw.sql: |
      BEGIN;
      LOCK TABLE tickets IN EXCLUSIVE MODE;
      INSERT INTO tickets SELECT :desk, coalesce(max(place), 0) + 1 FROM tickets;
      COMMIT;

- id: migration-locks-in-same-order
  title: Add notes
  expect: quiet
  base:
    db/migrations/001.sql: *vans
  head:
    db/migrations/002.sql: |
      BEGIN;
      ALTER TABLE vans ADD COLUMN note text;
      ALTER TABLE parcels ADD COLUMN note text;
      COMMIT;
