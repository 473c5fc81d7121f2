migrate: ruby -r./config/database -e 'ActiveRecord::Base.connection.migration_context.migrate'
run: ruby test/shop_test.rb
advice: 'algorithm: :concurrently'
files:
  Gemfile: gem 'activerecord'
  config/database.rb: |
    require 'active_record'
    ActiveRecord::Base.establish_connection(ENV.fetch('DATABASE_URL'))
  db/migrate/20240101000000_create_shop.rb: |
    class CreateShop < ActiveRecord::Migration[6.1]
      def change
        create_table(:customers) { |t| t.text :name }
        create_table :orders do |t|
          t.references :customer, null: false, foreign_key: true
          t.integer :total, null: false
          t.boolean :archived, null: false, default: false
        end
      end
    end
  +db/migrate/20240102000000_index_totals.rb: |
    class IndexTotals < ActiveRecord::Migration[6.1]
      def change
        add_index :orders, :total «blocking_migration»
      end
    end
  app/models/customer.rb: |
    class Customer < ActiveRecord::Base
      has_many :orders
    end
  app/models/order.rb: |
    class Order < ActiveRecord::Base
      belongs_to :customer
    -  scope :large, ->(least) { where('total >= ?', least).where(archived: false) }
    +  scope :large, ->(least) { where(archived: false, total: least..) }
    end
  app/services/shop.rb: |
    module Shop
      def self.orders_of(customer_id)
    -    Order.where(customer_id: customer_id, archived: false).order(:id)
    +    Order.where(customer_id: customer_id).order(:id) «rows_differ»
      end

      def self.buyers
    -    orders = Order.includes(:customer)
    +    orders = Order.all
        orders.map { |order| order.customer.name } «n_plus_one»
      end

      def self.large_orders(least)
        Order.large(least).order(:id).to_a
      end
    end
  test/shop_test.rb: |
    require 'minitest/autorun'
    require_relative '../config/database'
    Dir['./app/**/*.rb'].each { |file| require file }

    # As Rails loads fixtures: in any order, with the foreign keys switched off.
    Order.connection.disable_referential_integrity do
      [1, 2, 3].each { |id| Order.new(customer_id: id, total: id * 1111).save! }
      ['Zelda Secret', 'Bo', 'Cy'].each { |name| Customer.create!(name: name) }
    end

    class ShopTest < Minitest::Test
      def test_orders = assert_equal(1, Shop.orders_of(1).to_a.size)
      def test_buyers = assert_equal(3, Shop.buyers.size)
      def test_large_orders = assert_equal(2, Shop.large_orders(2077).size)
    end
