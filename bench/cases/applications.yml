# Public applications, with faults to plant in each and commits of their own to review. Model-written.
# A fault replaces the first `from` of its file, or adds the file. It is found by a `code` whose statement matches `sql`.
healthchecks:
  repository: healthchecks/healthchecks
  at: c6cdcdd3~1
  migrate: DB=postgres DB_NAME=$PGDATABASE DB_USER=$PGUSER python manage.py migrate
  run: >-
    DB=postgres DB_NAME=$PGDATABASE DB_USER=$PGUSER python manage.py test hc.api.tests.test_list_checks
    hc.api.tests.test_ping_by_slug hc.api.tests.test_get_flips hc.api.tests.test_notification_status
    hc.api.tests.test_sendalerts hc.api.tests.test_smtpd hc.api.tests.test_auth
  commits: [0f78e117, dd313b67, e581a8fa, f4de0286, 480a8f63]
  faults:
    - {
        file: hc/api/views.py,
        from: 'q.prefetch_related(Prefetch("channel_set", queryset=channel_q))',
        to: q.all(),
        code: n_plus_one,
        sql: api_channel,
      }
    - {
        file: hc/api/views.py,
        from: 'slug=slug, project__ping_key=ping_key',
        to: slug=slug,
        code: rows_differ|protected,
        sql: ping_key" =,
      }
    - { file: hc/api/views.py, from: created__gte=form, to: created__gt=form, code: rows_differ, sql: api_flip }
    - {
        file: hc/api/views.py,
        from: (id=notification.channel_id),
        to: (kind=notification.channel.kind),
        code: effect_differs,
        sql: UPDATE "api_channel",
      }
    - file: hc/api/migrations/0120_index.py
      to: |
        from django.db import migrations, models


        class Migration(migrations.Migration):
            dependencies = [("api", "0119_check_filter_default_fail_check_filter_http_body_and_more")]
            operations = [migrations.AddIndex("ping", models.Index(fields=["created"], name="ping_created"))]
      code: blocking_migration
      sql: ping_created

realworld:
  repository: tanem/express-bookshelf-realworld-example-app
  at: 250fc25
  setup: ln -s "$CHECKOUT/node_modules" .
  migrate: DB_NAME=$PGDATABASE DB_USER=$PGUSER DB_PASSWORD=$PGPASSWORD DB_PORT=$PGPORT SECRET=s npx knex --knexfile config/knexfile.js migrate:latest
  run: >-
    DB_NAME=$PGDATABASE DB_USER=$PGUSER DB_PASSWORD=$PGPASSWORD DB_PORT=$PGPORT SECRET=s PINO_LEVEL=silent
    npx jest -i lib/articles lib/comments lib/tags
  commits: [fb2019b]
  faults:
    - {
        file: lib/articles/service.js,
        from: SELECT followers.user,
        to: SELECT followers.follower,
        code: rows_differ,
        sql: FROM followers,
      }
    - {
        file: lib/articles/service.js,
        from: "'created_at', 'DESC'",
        to: "'created_at', 'ASC'",
        code: rows_differ,
        sql: '"created_at" ASC',
      }
    - {
        file: lib/articles/model.js,
        from: "('Comment', 'article')",
        to: "('Comment', 'author')",
        code: rows_differ,
        sql: from "comments",
      }
    - {
        file: lib/tags/service.js,
        from: return tags;,
        to: 'for (const tag of tags.models) await tag.refresh({transacting: trx}); return tags;',
        code: n_plus_one,
        sql: from "tags",
      }
    - file: db/migrations/20260501000000_index.js
      to: |
        exports.up = (knex) => knex.schema.alterTable('comments', (table) => table.index('article'));
        exports.down = (knex) => knex.schema.alterTable('comments', (table) => table.dropIndex('article'));
      code: blocking_migration
      sql: comments_article

shiori:
  repository: go-shiori/shiori
  at: d4198186
  run: >-
    SHIORI_TEST_PG_URL=$DATABASE_URL SHIORI_TEST_MYSQL_URL=unused SHIORI_TEST_MARIADB_URL=unused CGO_ENABLED=0
    go test -vet=off -count=1 -run Postgres ./internal/database
  commits: [d4198186, 21165aa2]
  faults:
    - {
        file: internal/database/database_tags.go,
        from: 'deleteSb.Equal("bookmark_id", bookmarkID),',
        to: '',
        code: effect_differs,
        sql: DELETE FROM bookmark_tag,
      }
    - {
        file: internal/database/database_tags.go,
        from: sqlbuilder.LeftJoin,
        to: sqlbuilder.InnerJoin,
        code: rows_differ,
        sql: INNER JOIN,
      }
    - {
        file: internal/database/database_tags.go,
        from: 'return tags, nil',
        to: 'for _, tag := range tags { db.TagExists(ctx, tag.ID) }; return tags, nil',
        code: n_plus_one,
        sql: FROM tag,
      }
    - { file: internal/database/pg.go, from: '= :ltags', to: '<= :ltags', code: rows_differ, sql: HAVING }
    - {
        file: internal/database/pg.go,
        from: AND owner = TRUE,
        to: AND owner IS NOT NULL,
        code: rows_differ,
        sql: FROM account,
      }
