"""What to wrap in each library: the drivers add the comment, and the ORMs carry the lines of lazy queries to them."""

from functools import lru_cache, wraps

from querydoc_frames import TAG, tagged, under, with_step

STEPS = "_querydoc_steps"


def around(holder, name):
    """Puts the decorated function in a method's place. It gets that method first."""

    def replace(wrapper):
        method = getattr(holder, name)
        setattr(holder, name, wraps(method)(lambda *args, **options: wrapper(method, *args, **options)))

    return replace


def tag_methods(cls, *names):
    for name in names:

        @around(cls, name)
        def _(method, self, *args, **options):
            if args:
                return method(self, tagged(args[0]), *args[1:], **options)
            return method(self, **{key: tagged(value) if key == "query" else value for key, value in options.items()})


def psycopg(module):
    for cls in (module.Cursor, module.AsyncCursor):
        tag_methods(cls, "execute", "executemany", "stream")
    for cls in (module.ServerCursor, module.AsyncServerCursor):
        tag_methods(cls, "execute")


def psycopg2(module):
    """Its classes are written in C, so connections and cursors are made from subclasses."""

    @lru_cache(maxsize=None)
    def cursor_class(base):
        cls = type(base.__name__, (base,), {})
        tag_methods(cls, "execute", "executemany")
        return cls

    @lru_cache(maxsize=None)
    def connection_class(base):
        def cursor(self, name=None, cursor_factory=None, *args, **options):
            factory = cursor_factory or self.cursor_factory or module.extensions.cursor
            return base.cursor(self, name, cursor_class(factory) if isinstance(factory, type) else factory, *args, **options)

        return type(base.__name__, (base,), {"cursor": cursor})

    @around(module, "_connect")
    def _(connect, dsn, connection_factory=None, **options):
        # A factory of the application's own may choose its cursors itself.
        return connect(dsn, connection_factory=connection_factory or connection_class(module.extensions.connection), **options)


def asyncpg(module):
    # Every statement with parameters passes the second, which caches it by its text.
    tag_methods(module.Connection, "execute", "_get_statement")


def django_queries(module):
    @around(module.Query, "clone")
    def _(clone, self, *args, **options):
        query = clone(self, *args, **options)
        setattr(query, STEPS, with_step(getattr(self, STEPS, ())))
        return query


def django_compilers(module):
    @around(module.SQLCompiler, "execute_sql")
    def _(execute, self, *args, **options):
        return under(getattr(self.query, STEPS, ()), execute, self, *args, **options)


def django_query_log(module):
    """A test may look at the statements that Django has logged."""

    @around(module.DatabaseOperations, "last_executed_query")
    def _(last, *args, **options):
        sql = last(*args, **options)
        return sql.partition(TAG)[0] if isinstance(sql, str) else sql


def django_operations(module):
    """An operation runs long after the line that declares it, and leaves some of its SQL for the migration's end."""
    new = module.Operation.__new__

    def declared(cls, *args, **options):
        operation, lines = new(cls, *args, **options), with_step(())
        if lines:
            setattr(operation, STEPS, lines)
        return operation

    module.Operation.__new__ = staticmethod(declared)


def django_migrations(module):
    @around(module.Migration, "apply")
    def _(apply, self, state, editor, *args, **options):
        deferred = {}

        def placed(operation):
            def forwards(*arguments):
                lines = getattr(operation, STEPS, ())
                under(lines, type(operation).database_forwards, operation, *arguments)
                for sql in editor.deferred_sql:
                    deferred.setdefault(id(sql), (sql, lines))

            return forwards

        @around(editor, "execute")
        def _(execute, sql, *arguments, **more):
            if id(sql) in deferred:
                return under(deferred[id(sql)][1], execute, sql, *arguments, **more)
            return execute(sql, *arguments, **more)

        for operation in self.operations:
            operation.database_forwards = placed(operation)
        try:
            return apply(self, state, editor, *args, **options)
        finally:
            for operation in self.operations:
                vars(operation).pop("database_forwards", None)


def sqlalchemy_statements(module):
    @around(module.Generative, "_generate")
    def _(generate, self):
        statement = generate(self)
        vars(statement)[STEPS] = with_step(vars(self).get(STEPS, ()))
        return statement


def sqlalchemy_selects(module):
    @around(module.Select, "__init__")
    def _(initialise, self, *args, **options):
        initialise(self, *args, **options)
        vars(self)[STEPS] = with_step(())


def sqlalchemy_queries(module):
    @around(module.Query, "_iter")
    def _(run, self):
        return under(vars(self).get(STEPS, ()), run, self)


def sqlalchemy_connections(module):
    @around(module.Connection, "execute")
    def _(execute, self, statement, *args, **options):
        lines = getattr(statement, "__dict__", {}).get(STEPS)
        return under(lines, execute, self, statement, *args, **options) if lines else execute(self, statement, *args, **options)


PATCHES = {
    "psycopg": psycopg,
    "psycopg2": psycopg2,
    "asyncpg": asyncpg,
    "django.db.models.sql.query": django_queries,
    "django.db.models.sql.compiler": django_compilers,
    "django.db.backends.postgresql.operations": django_query_log,
    "django.db.migrations.operations.base": django_operations,
    "django.db.migrations.migration": django_migrations,
    "sqlalchemy.sql.base": sqlalchemy_statements,
    "sqlalchemy.sql.selectable": sqlalchemy_selects,
    "sqlalchemy.orm.query": sqlalchemy_queries,
    "sqlalchemy.engine.base": sqlalchemy_connections,
}
