migrate: python manage.py migrate
run: python manage.py test
advice: AddIndexConcurrently
files:
  requirements.txt: Django
  manage.py: |
    import os
    from django.core.management import execute_from_command_line

    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    execute_from_command_line()
  settings.py: |
    import os

    INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "shop"]
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}}
    DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
  shop/__init__.py: ''
  shop/migrations/__init__.py: ''
  shop/migrations/0001_initial.py: |
    from django.db import migrations, models


    class Migration(migrations.Migration):
        operations = [
            migrations.CreateModel("Customer", [("id", models.AutoField(primary_key=True)), ("name", models.TextField())]),
            migrations.CreateModel(
                "Order",
                [
                    ("id", models.AutoField(primary_key=True)),
                    ("customer", models.ForeignKey("shop.Customer", models.CASCADE)),
                    ("total", models.IntegerField()),
                    ("archived", models.BooleanField(default=False)),
                ],
            ),
        ]
  +shop/migrations/0002_index.py: |
    from django.db import migrations, models


    class Migration(migrations.Migration):
        dependencies = [("shop", "0001_initial")]
        operations = [
            migrations.AddIndex("order", models.Index(fields=["total"], name="order_total")), «blocking_migration»
            migrations.AddField("customer", "email", models.TextField(null=True)),
        ]
  shop/models.py: |
    from django.db import models


    class Customer(models.Model):
        name = models.TextField()
    +    email = models.TextField(null=True)


    class Order(models.Model):
        customer = models.ForeignKey(Customer, models.CASCADE)
        total = models.IntegerField()
        archived = models.BooleanField(default=False)
    +
    +    class Meta:
    +        indexes = [models.Index(fields=["total"], name="order_total")]
  shop/services.py: |
    from shop.models import Customer, Order


    def orders_of(name):
    -    return Order.objects.filter(customer__name=name, archived=False).order_by("id")
    +    return Order.objects.filter(customer__name=name).order_by("id") «rows_differ»


    def buyers():
    -    orders = Order.objects.select_related("customer")
    +    orders = Order.objects.all()
        return [order.customer.name for order in orders] «n_plus_one»


    def order_counts():
        return [customer.order_set.count() for customer in Customer.objects.all()]


    def large_orders(least):
    -    return list(Order.objects.filter(total__gte=least, archived=False).order_by("id"))
    +    current = Order.objects.exclude(archived=True)
    +    return list(current.exclude(total__lt=least).order_by("pk"))


    def has_orders(name):
    -    return Order.objects.filter(customer__name=name).count() > 0
    +    return Order.objects.filter(customer__name=name).exists()


    def archive(order):
        order.archived = True
    -    order.save()
    +    order.save(update_fields=["archived"]) «not_compared»


    def forget(name):
    -    Customer.objects.filter(name=name).delete()
    +    Customer.objects.filter(name__iexact=name).delete() «orm_code»
  shop/tests.py: |
    from django.test import TestCase

    from shop import services
    from shop.models import Customer, Order


    class ShopTest(TestCase):
        def setUp(self):
            for at, name in enumerate(["Zelda Secret", "Bo", "Cy"]):
                Customer.objects.create(name=name).order_set.create(total=(at + 1) * 1111)

        def test_orders(self):
            self.assertEqual(len(services.orders_of("Zelda Secret")), 1)

        def test_buyers(self):
            self.assertEqual(len(services.buyers()), 3)

        def test_counts(self):
            with self.assertNumQueries(4) as log:
                self.assertEqual(services.order_counts(), [1, 1, 1])
            self.assertTrue(log[0]["sql"].endswith('FROM "shop_customer"'))

        def test_archive(self):
            services.archive(Order.objects.first())
            self.assertTrue(services.has_orders("Zelda Secret"))

        def test_large_orders(self):
            self.assertEqual(len(services.large_orders(2077)), 2)
