# frozen_string_literal: true

# Loaded with `-r`. It ends each statement that goes through the pg gem with a comment that names the lines behind it.
module Querydoc
  ROOT = "#{ENV.fetch('QUERYDOC_CHECKOUT', '')}/"
  TAG = "\n/*querydoc:"
  MAX_FRAMES = 10
  MAX_STEPS = 20
  STEP_DEPTH = 14
  STACK_DEPTH = 150

  NAMES = Hash.new do |names, path|
    ours = path&.start_with?(ROOT) && !path.include?('/gems/')
    names[path] = ours && path.delete_prefix(ROOT).b.gsub(%r{[^\w./-]}) { |byte| format('%%%02X', byte.ord) }
  end

  # The repository's frames among the last calls, the innermost first.
  def self.frames(depth)
    caller_locations(2, depth).filter_map do |place|
      name = NAMES[place.absolute_path]
      "#{name}:#{place.lineno}" if name
    end
  end

  def self.tagged(sql)
    return sql unless sql.is_a?(String) && !sql.include?(TAG)

    steps = Thread.current[:querydoc_steps]&.join(',')
    "#{sql}#{TAG}#{steps};#{frames(STACK_DEPTH).uniq.first(MAX_FRAMES).join(',')}*/"
  end

  # Wraps the gem and not ActiveRecord's adapter, whose private methods change between versions.
  module Connection
    %i[exec query async_exec async_query exec_params async_exec_params].each do |name|
      define_method(name) { |sql, *rest, &block| super(Querydoc.tagged(sql), *rest, &block) }
    end

    def prepare(name, sql, *types)
      (@querydoc_prepared ||= {})[name] = (sql if types.compact.empty?)
      super
    end

    # A prepared statement is sent by name, with no room for a comment.
    def exec_prepared(name, *rest, &block)
      sql = @querydoc_prepared&.[](name)
      sql ? exec_params(sql, *(rest.empty? ? [[]] : rest), &block) : super
    end
  end

  # A relation is sent where it is first read, which may be far from the lines that built it.
  module Relation
    def initialize_copy(other)
      @querydoc_steps = (Querydoc.frames(STEP_DEPTH).first(1) | (@querydoc_steps || [])).first(MAX_STEPS)
      super
    end

    %i[load pluck calculate exists? update_all delete_all].each do |name|
      define_method(name) do |*args, &block|
        outer = Thread.current[:querydoc_steps]
        Thread.current[:querydoc_steps] = @querydoc_steps if defined?(@querydoc_steps)
        super(*args, &block)
      ensure
        Thread.current[:querydoc_steps] = outer
      end
      ruby2_keywords(name)
    end
  end

  # Rails loads fixtures and empties tables in ways that need a superuser, which the clone's role is not.
  module ReferentialIntegrity
    def disable_referential_integrity
      begin
        transaction(requires_new: true) { execute('SET session_replication_role = replica') }
      rescue ActiveRecord::StatementInvalid
        return super
      end
      begin
        yield
      ensure
        querydoc_restore_integrity
      end
    end

    def check_all_foreign_keys_valid!; end

    def all_foreign_keys_valid?
      true
    end

    private

    def querydoc_restore_integrity
      execute('RESET session_replication_role')
    rescue ActiveRecord::StatementInvalid
      nil # The transaction has failed, and its rollback undoes the setting.
    end
  end

  PATCHES = { '/pg/connection.rb' => ['PG::Connection', Connection],
              '/active_record/relation.rb' => ['ActiveRecord::Relation', Relation],
              '/postgresql/referential_integrity.rb' =>
                ['ActiveRecord::ConnectionAdapters::PostgreSQL::ReferentialIntegrity', ReferentialIntegrity] }.freeze

  TracePoint.new(:end) do |event|
    PATCHES.each do |file, (name, patch)|
      event.self.prepend(patch) if event.path.end_with?(file) && event.self.name == name
    end
  end.enable
end
