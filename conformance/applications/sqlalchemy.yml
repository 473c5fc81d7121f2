migrate: alembic upgrade head
run: python -m pytest -q
advice: postgresql_concurrently=True
files:
  requirements.txt: SQLAlchemy
  alembic.ini: |
    [alembic]
    script_location = alembic
    prepend_sys_path = .
    path_separator = os
  alembic/env.py: |
    from alembic import context

    from shop.models import engine

    with engine.connect() as connection:
        context.configure(connection=connection)
        with context.begin_transaction():
            context.run_migrations()
  alembic/versions/0001_shop.py: |
    import sqlalchemy as sa
    from alembic import op

    revision, down_revision = "0001", None


    def upgrade():
        op.create_table("customers", sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.Text))
        op.create_table(
            "orders",
            sa.Column("id", sa.Integer, primary_key=True),
            sa.Column("customer_id", sa.Integer, sa.ForeignKey("customers.id"), nullable=False),
            sa.Column("total", sa.Integer, nullable=False),
            sa.Column("archived", sa.Boolean, nullable=False),
            sa.Column("note", sa.Text),
        )
  +alembic/versions/0002_index.py: |
    from alembic import op

    revision, down_revision = "0002", "0001"


    def upgrade():
        op.create_index("orders_customer", "orders", ["customer_id"]) «blocking_migration»
  +alembic/versions/0003_no_note.py: |
    from alembic import op

    revision, down_revision = "0003", "0002"


    def upgrade():
        op.drop_column("orders", "note") «data_loss» «deploy_order»
  shop/__init__.py: ''
  shop/models.py: |
    import os

    from sqlalchemy import ForeignKey, create_engine
    from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

    engine = create_engine(os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:"))


    class Base(DeclarativeBase):
        id: Mapped[int] = mapped_column(primary_key=True)


    class Customer(Base):
        __tablename__ = "customers"
        name: Mapped[str]
        orders: Mapped[list["Order"]] = relationship()


    class Order(Base):
        __tablename__ = "orders"
        customer_id: Mapped[int] = mapped_column(ForeignKey("customers.id"))
        total: Mapped[int]
        archived: Mapped[bool] = mapped_column(default=False)
    -    note: Mapped[str | None]
  shop/services.py: |
    from sqlalchemy import select
    from sqlalchemy.orm import selectinload

    from shop.models import Customer, Order


    def orders_of(session, customer_id):
    -    query = select(Order).where(Order.customer_id == customer_id, Order.archived.is_(False))
    +    query = select(Order).where(Order.customer_id == customer_id) «rows_differ»
        return session.scalars(query.order_by(Order.id)).all()


    def totals(session):
    -    customers = session.scalars(select(Customer).options(selectinload(Customer.orders))).all()
    +    customers = session.scalars(select(Customer)).all()
        return [order.total for customer in customers for order in customer.orders] «n_plus_one»


    def large_orders(session, least):
    -    return session.query(Order).filter(Order.total >= least).filter_by(archived=False).order_by(Order.id).all()
    +    return session.scalars(select(Order).where(~Order.archived, Order.total >= least).order_by(Order.id)).all()
  tests/conftest.py: |
    import pytest
    from sqlalchemy.orm import Session

    from shop.models import Customer, Order, engine


    @pytest.fixture
    def session():
        with Session(engine) as session:
            for at, name in enumerate(["Zelda Secret", "Bo", "Cy"], 1):
                session.add(Customer(id=at, name=name, orders=[Order(total=at * 1111)]))
            session.flush()
            session.expunge_all()
            yield session
  tests/test_shop.py: |
    from shop import services


    def test_orders(session):
        assert len(services.orders_of(session, 1)) == 1


    def test_totals(session):
        assert len(services.totals(session)) == 3


    def test_large_orders(session):
        assert len(services.large_orders(session, 2077)) == 2
