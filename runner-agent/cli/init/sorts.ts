/** A sort of dependency, and the ways in which a project gives it away. */
export interface Sort {
  /** Also the name of its proxy. */
  name: string;
  label: string;
  port: number;
  scheme: RegExp;
}

export const HTTP: Sort = { name: "api", label: "An HTTP API", port: 80, scheme: /^http$/i };
/** The service speaks plain HTTP to its proxy, which does the TLS. */
export const HTTPS: Sort = { ...HTTP, port: 443, scheme: /^https$/i };

export const isApi = (sort: Sort) => sort === HTTP || sort === HTTPS;

/** `hint` matches an image or a variable's name, and `variable` is the one that a service usually reads. */
export const SERVERS: (Sort & { hint: RegExp; variable: string })[] = [
  {
    name: "postgres",
    label: "PostgreSQL",
    port: 5432,
    scheme: /^postgres(ql)?$/i,
    hint: /\bpg(host|vector|sql|_|\b)|postgres(?!t)|postgis|timescale/i,
    variable: "DATABASE_URL",
  },
  {
    name: "mysql",
    label: "MySQL",
    port: 3306,
    scheme: /^(mysql2?|mariadb)$/i,
    hint: /mysql|mariadb/i,
    variable: "DATABASE_URL",
  },
  {
    name: "redis",
    label: "Redis",
    port: 6379,
    scheme: /^(redis|valkey)s?$/i,
    hint: /redis|valkey/i,
    variable: "REDIS_URL",
  },
  { name: "mongodb", label: "MongoDB", port: 27017, scheme: /^mongodb$/i, hint: /mongo/i, variable: "MONGODB_URI" },
  {
    name: "rabbitmq",
    label: "RabbitMQ",
    port: 5672,
    scheme: /^amqps?$/i,
    hint: /rabbitmq|amqp/i,
    variable: "AMQP_URL",
  },
  {
    name: "memcached",
    label: "Memcached",
    port: 11211,
    scheme: /^memcached?$/i,
    hint: /memcache/i,
    variable: "MEMCACHED_URL",
  },
];

export const SORTS: Sort[] = [...SERVERS, HTTP, HTTPS];
