/** A sort of dependency, and the ways in which a project gives it away. */
export interface Sort {
  /** Also the name of its proxy. */
  name: string;
  label: string;
  port: number;
  scheme: RegExp;
  /** Matches an image, or the name of a variable. */
  hint: RegExp;
  /** The variable that a service usually reads. */
  variable: string;
}

const sort = (name: string, label: string, port: number, scheme: RegExp, hint: RegExp, variable: string): Sort => ({
  name,
  label,
  port,
  scheme,
  hint,
  variable,
});

export const HTTP = sort("api", "an HTTP API", 80, /^https?$/, /$^/, "API_URL");

export const SORTS = [
  sort(
    "postgres",
    "PostgreSQL",
    5432,
    /^postgres(ql)?$/,
    /^pg(host|vector|_)|postgres(?!t)|postgis|timescale/i,
    "DATABASE_URL",
  ),
  sort("mysql", "MySQL", 3306, /^(mysql2?|mariadb)$/, /mysql|mariadb/i, "DATABASE_URL"),
  sort("redis", "Redis", 6379, /^(redis|valkey)s?$/, /redis|valkey/i, "REDIS_URL"),
  sort("mongodb", "MongoDB", 27017, /^mongodb$/, /mongo/i, "MONGODB_URI"),
  sort("rabbitmq", "RabbitMQ", 5672, /^amqps?$/, /rabbitmq|amqp/i, "AMQP_URL"),
  sort("memcached", "Memcached", 11211, /^memcached?$/, /memcache/i, "MEMCACHED_URL"),
  HTTP,
];
